// What the coordinator and the workers agree on. Redis holds only references, and the shared folder holds the truth.
import { join } from "node:path";
import { z } from "zod";
import { hashOf } from "../../base/hash.js";
import { locateEncoder } from "../../encoder/hub/locate.js";
import { BACKENDS } from "../../engine/types.js";
import { loadModel, loadNliModel } from "../../model/model.js";
import { PRECISIONS } from "../../systems/names.js";
import type { RunOptions } from "../../systems/system.js";
import { loadStamped, type StampedModel } from "../model-files.js";

export const QUEUE = "stancegraph";

/** All that decides a shard's rows, besides its posts. */
const TASK = z.object({
  modelHash: z.string(),
  precision: z.enum(PRECISIONS),
  /** No precision was asked for, so a worker's GPU may use its own. */
  freeOnGpu: z.boolean().optional(),
  backend: z.enum(["auto", ...BACKENDS]),
  parses: z.array(z.object({ path: z.string(), hash: z.string() })).optional(),
  evidence: z.int().min(0),
  emotion: z.union([z.boolean(), z.string()]),
  emotionDigest: z.string().optional(),
});

export const JOB = z.object({
  /** A trained model's folder, or an inference encoder's name or folder. */
  model: z.object({ source: z.string(), trained: z.boolean() }),
  task: TASK,
  folder: z.string(),
  shard: z.string().regex(/^\d+-[\da-f]{24}$/),
});

export type ShardJob = z.infer<typeof JOB>;

/** A shard is named by all that decides its rows, so rows that are found under the name are right for any run. */
export function shardName(index: number, task: ShardJob["task"], posts: string): string {
  return `${index}-${hashOf([TASK.parse(task), posts])}`;
}

export function shardFiles({ folder, shard }: Pick<ShardJob, "folder" | "shard">): { posts: string; rows: string } {
  return { posts: join(folder, shard, "posts.json"), rows: join(folder, shard, "rows.json") };
}

export async function loadJobModel({ source, trained }: ShardJob["model"], options: RunOptions): Promise<StampedModel> {
  if (trained) return loadStamped(source, () => loadModel(source, options));
  const encoder = await locateEncoder(source, options.onProgress);
  return loadStamped(encoder, () => loadNliModel({ ...options, encoder: source }));
}
