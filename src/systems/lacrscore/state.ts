// All of a trained LACRscore but its encoders. It is one file, so that `learn` changes it in one step.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { InputError } from "../../base/errors.js";
import type { LinkModel } from "../../engine/link-models.js";
import type { Calibration } from "../../evaluation/calibration.js";
import { readSafetensors, writeSafetensors } from "../../tensor/safetensors.js";
import { type Tensor, underPrefix, type Weights, withPrefix } from "../../tensor/tensor.js";
import { damaged, GRAPHS } from "../folder.js";
import type { Settings } from "../settings.js";
import { VIEW_KINDS, type ViewPlan } from "./presets.js";

export interface StoredPost {
  id: string;
  claim: number;
  truth: number;
  hash: string;
  text?: string;
  /** `train` and `predicted` posts are in the graph, `dev` posts calibrate, and `learned` posts do both. */
  role: "train" | "dev" | "learned" | "predicted";
}

export interface View {
  kind: ViewPlan["kind"];
  head: Weights;
  /** The knowledge embedding of each stored post. */
  posts: Tensor;
  /** Each claim's relations and threshold. */
  claims: Tensor;
}

export interface State {
  model: LinkModel;
  dim: number;
  maxChain: number;
  chains: Settings["chains"];
  keepText: boolean;
  /** The stances that training saw. */
  stances: number[];
  claims: string[];
  /** The heads were trained on the first so many claims. The others came later. */
  trainedClaims: number;
  posts: StoredPost[];
  views: View[];
  /** For the trained claims, and for the others, on which fewer views speak. */
  calibrations: { trained: Calibration; other: Calibration };
}

/** A state before, or while, it is calibrated. */
export type Graphs = Omit<State, "calibrations">;

export function stateFile(folder: string): string {
  return join(folder, GRAPHS);
}

function digestOf(state: string, weights: Weights): string {
  const hash = createHash("sha256").update(state);
  for (const [name, { dims, data }] of Object.entries(weights)) hash.update(`${name} ${dims}`).update(data);
  return hash.digest("hex");
}

/** Gives the digest that the file carries. */
export async function writeState(folder: string, { views, ...facts }: State): Promise<string> {
  const tensors = views.map(({ head, posts, claims }, at) => withPrefix(`view${at}.`, { ...head, posts, claims }));
  const state = JSON.stringify({ ...facts, kinds: views.map(({ kind }) => kind) });
  const weights = Object.assign({}, ...tensors);
  const digest = digestOf(state, weights);
  await writeSafetensors(stateFile(folder), { weights, metadata: { state, digest } });
  return digest;
}

export async function readState(folder: string): Promise<{ state: State; digest: string }> {
  const { weights, metadata } = await readSafetensors(stateFile(folder));
  if (!metadata.state || metadata.digest !== digestOf(metadata.state, weights))
    throw damaged(folder, `${GRAPHS} is not as it was written`);
  const { kinds, ...facts } = JSON.parse(metadata.state);
  const views = (kinds as View["kind"][]).map((kind, at) => {
    if (!VIEW_KINDS.includes(kind))
      throw new InputError(`${folder} has a "${kind}" view, which this version cannot run. Train the model again.`);
    const { posts, claims, ...head } = underPrefix(`view${at}.`, weights);
    return { kind, head, posts, claims };
  });
  return { state: { ...facts, views }, digest: metadata.digest };
}
