import { locateEncoder } from "../../encoder/hub/locate.js";
import { type FineTuned, fineTune } from "../../encoder/tuning/fine-tune.js";
import type { Objective, Pretrained } from "../../encoder/tuning/objective.js";
import { readConfig } from "../../encoder/weights/stored.js";
import type { Precision } from "../../tensor/program.js";
import { checkpointFolder } from "../checkpoint-folder.js";
import type { EncoderStore } from "../encoder-store.js";
import type { TrainingJob } from "../system.js";
import { stanceObjective } from "../tuned/classifier.js";
import { rateFor } from "../tuned/recipes.js";
import { fitHead } from "./fit-head.js";
import { marginObjective } from "./margin-objective.js";
import type { ViewPlan } from "./presets.js";
import { projectAll } from "./projection.js";
import { encodeAll, inputOf, openViewEncoder, TUNED } from "./reading.js";
import type { View } from "./state.js";

/** Adapters make a step cheap beside its posts, so small batches cost nothing, and they halve the memory. */
const BATCH = 16;

/** A labelled post with its claim and stance as numbers. */
export interface Numbered {
  text: string;
  claim: number;
  truth: number;
}

export interface Data {
  claims: string[];
  train: Numbered[];
  dev: Numbered[];
}

export interface TrainedView {
  view: View;
  report: { encoder: string; kind: string; precision: Precision; epochs?: FineTuned["epochs"] };
}

async function tune(
  plan: ViewPlan & Required<Pick<ViewPlan, "tuning">>,
  base: string,
  data: Data,
  job: TrainingJob,
): Promise<FineTuned> {
  const { settings, runtime } = job;
  const { seed, ke: model, dim } = settings;
  const examples = (posts: Numbered[]) =>
    posts.map(({ text, claim, truth }) => ({ input: inputOf(plan.kind, { text, claim: data.claims[claim] }), truth }));
  const objective = (pretrained: Pretrained): Objective =>
    plan.kind === "paper"
      ? marginObjective(pretrained, { ...data, model, dim, seed })
      : stanceObjective(pretrained, examples(data.train), examples(data.dev), seed, BATCH);
  const folder = await checkpointFolder(job, base, [plan, data, seed, plan.kind === "paper" && [model, dim]]);
  const task = `Tuning ${plan.encoder}`;
  const rate = plan.tuning.rate ?? rateFor(await readConfig(base));
  return fineTune({
    ...runtime,
    ...plan.tuning,
    rate,
    base,
    folder,
    objective,
    seed,
    task,
    maxTokens: TUNED.maxTokens,
  });
}

/** Tunes the view's encoder if it is to be, stores it, fits its head, and embeds train then dev. */
export async function trainView(
  plan: ViewPlan,
  data: Data,
  store: EncoderStore,
  job: TrainingJob,
): Promise<TrainedView> {
  const { settings, runtime } = job;
  const { kind, tuning } = plan;
  const base = await locateEncoder(plan.encoder);
  const tuned = tuning && (await tune({ ...plan, tuning }, base, data, job));
  const folder = await store(base, tuned?.encoders[0]);

  const posts = [...data.train, ...data.dev];
  const encoder = await openViewEncoder(kind, folder, runtime);
  const task = `Encoding with ${plan.encoder}`;
  const queries = posts.map(({ text, claim }) => ({ text, claim: data.claims[claim] }));
  const vectors = await encodeAll(encoder, kind, data.claims, queries, task, runtime.onProgress).finally(encoder.close);

  const samples = data.train.map((post, at) => ({ ...post, vector: vectors.posts[at] }));
  const options = {
    model: settings.ke,
    dim: settings.dim,
    seed: settings.seed,
    perClaim: !tuning,
    rate: plan.headRate,
    threads: runtime.threads,
    onProgress: runtime.onProgress,
  };
  const head = tuned && kind === "paper" ? tuned.head : await fitHead(samples, vectors.claims, options);
  return {
    view: { kind, head, ...projectAll(head, vectors, posts) },
    report: { encoder: plan.encoder, kind, precision: encoder.precision, epochs: tuned?.epochs },
  };
}
