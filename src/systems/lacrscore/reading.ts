// How each kind of view puts posts and claims to its encoder.

import type { OnProgress } from "../../base/progress.js";
import { openEncoder } from "../../encoder/running/encoder.js";
import { type CachedEncoder, cached } from "../../encoder/running/recent-vectors.js";
import { type EncoderInput, type RunOptions, TUNED_TOKENS } from "../../encoder/types.js";
import { asStatement } from "../../language/claims.js";
import type { Query, Runtime } from "../system.js";
import type { ViewPlan } from "./presets.js";

type Kind = ViewPlan["kind"];

export const TUNED = { output: "first", maxTokens: TUNED_TOKENS } as const;

const READINGS: Record<Kind, Pick<RunOptions, "output" | "maxTokens">> = {
  // A sentence's mean keeps its topic, but loses the single words that often give its stance away.
  frozen: { output: "summary", maxTokens: 256 },
  pair: TUNED,
  paper: TUNED,
};

export function inputOf(kind: Kind, { text, claim }: Query): EncoderInput {
  return kind === "pair" ? { text, pair: asStatement(claim) } : { text };
}

export async function openViewEncoder(kind: Kind, folder: string, runtime: Runtime): Promise<CachedEncoder> {
  return cached(await openEncoder(folder, { ...runtime, ...READINGS[kind] }));
}

export interface Vectors {
  claims: Float32Array[];
  posts: Float32Array[];
}

export async function encodeAll(
  encoder: CachedEncoder,
  kind: Kind,
  claims: readonly string[],
  posts: readonly Query[],
  task: string,
  onProgress?: OnProgress,
): Promise<Vectors> {
  const report = (share: number): void => {
    if (posts.length > 0)
      onProgress?.({ task, unit: "posts", done: Math.floor(share * posts.length), total: posts.length });
  };
  const inputs = posts.map((post) => inputOf(kind, post));
  report(0);
  const [ofClaims, ofPosts] = await Promise.all([
    encoder.vectors(claims.map((text) => ({ text }))),
    encoder.vectors(inputs, report),
  ]);
  return { claims: ofClaims, posts: ofPosts };
}
