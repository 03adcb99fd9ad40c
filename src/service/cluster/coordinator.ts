import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { checkOptions, checkPath, checkWhole } from "../../base/arguments.js";
import { InputError, ResourceError } from "../../base/errors.js";
import { fileDigest, hashOf } from "../../base/hash.js";
import { asOnlyWriter } from "../../base/lock.js";
import { warnUnused } from "../../base/unused-options.js";
import { counted, figure } from "../../base/wording.js";
import { checkApart } from "../../base/writable.js";
import { emotionDigest } from "../../model/annotate.js";
import { filesRead } from "../../model/files-read.js";
import type { PostSource } from "../../model/input.js";
import { type PredictOptions, pairedPosts } from "../../model/predict.js";
import type { Prediction } from "../../model/stream.js";
import { checkOutput, writeRows } from "../../posts/output/write.js";
import { NLI_ENCODER } from "../../systems/nli/labels.js";
import type { RunOptions } from "../../systems/system.js";
import { dispatch } from "./dispatch.js";
import { loadJobModel, type ShardJob } from "./jobs.js";
import { type Connection, connect, type RedisOptions } from "./redis.js";
import { cutShards, isDone, type Shard } from "./shards.js";

const MOST_FAILURES_NAMED = 5;

export interface ClusterOptions extends PredictOptions, RunOptions, RedisOptions {
  /** A trained model's folder. Without one, stances come from inference by `encoder`. */
  model?: string;
  encoder?: string;
  /** A folder that every worker sees at the same path. Default: that of the output. */
  shared?: string;
  /** Rows in a shard. Default: from 128 up to 1,024, as the input goes on. */
  shardSize?: number;
  onWarning?(message: string): void;
}

/** Workers have other working folders. A name on the hub stays as it is. */
function absolute(source: string): string {
  return existsSync(source) ? resolve(source) : source;
}

/** A run to the same file finds the same folder, and so goes on where the last one stopped. */
function shardFolder(out: string, shared = dirname(out)): string {
  const name = out === "-" ? `stancegraph.${randomUUID()}` : `${basename(out).slice(0, 60)}.${hashOf(resolve(out))}`;
  return join(resolve(shared), `.${name}.shards`);
}

async function cut(source: PostSource, folder: string, options: ClusterOptions): Promise<Shard[]> {
  const { evidence = 0, emotion = false, backend = "auto", shardSize, onProgress } = options;
  checkWhole("evidence", evidence, 0);
  checkWhole("shardSize", shardSize);
  const named = { source: absolute(options.model ?? options.encoder ?? NLI_ENCODER), trained: Boolean(options.model) };
  // Each worker has its own device, and this machine needs none.
  const { model } = await loadJobModel(named, { ...options, device: "cpu" });
  await model.close();
  if (model.needsWholeInput) {
    throw new InputError(
      `${options.model} was trained with --chains batch, so a post's row depends on the other posts, and shards ` +
        "would change it. Leave --redis out, or train with --chains pool.",
    );
  }
  const parses = options.parses === undefined ? undefined : [options.parses].flat().map((path) => resolve(path));
  const task: ShardJob["task"] = {
    modelHash: model.hash,
    precision: model.precision === "int8" ? "int8" : "float32",
    freeOnGpu: options.precision === undefined,
    backend,
    parses: parses && (await Promise.all(parses.map(async (path) => ({ path, hash: await fileDigest(path) })))),
    evidence,
    emotion: typeof emotion === "string" ? absolute(emotion) : emotion,
    emotionDigest: await emotionDigest(options),
  };
  const shards: Shard[] = [];
  const claims = model.claims.length > 0 ? model.claims : undefined;
  const { posts } = await pairedPosts(source, { ...options, onProgress: undefined }, claims);
  onProgress?.({ task: "Cutting shards", unit: "rows", done: 0 });
  for await (const shard of cutShards(posts, { model: named, task, folder }, shardSize)) {
    shards.push(shard);
    onProgress?.({ task: "Cutting shards", unit: "rows", done: shard.first + shard.rows });
  }
  return shards;
}

/** The rows in order, up to the first shard that fails. The others still run, so that a second run has little to do. */
async function* gather(shards: Shard[], redis: Connection, options: ClusterOptions): AsyncGenerator<Prediction[]> {
  const rowsIn = (some: Iterable<Shard>): number => [...some].reduce((sum, { rows }) => sum + rows, 0);
  const earlier = new Set(shards.filter(isDone));
  const total = rowsIn(shards);
  let done = rowsIn(earlier);
  const report = (): void => options.onProgress?.({ task: "Labelling on workers", unit: "rows", done, total });
  const failures: string[] = [];
  report();
  for await (const outcome of dispatch(shards, redis, options.onWarning)) {
    const { job, first, rows } = outcome.shard;
    if ("failure" in outcome) {
      const failure = `Shard ${job.shard}, rows ${figure(first + 1)} to ${figure(first + rows)}: ${outcome.failure}`;
      if (failures.push(failure) === 1) options.onWarning?.("A shard has failed every try. The others go on.");
      continue;
    }
    if (failures.length === 0) yield outcome.rows;
    if (earlier.has(outcome.shard)) continue;
    done += rows;
    report();
  }
  if (failures.length === 0) return;
  const summary = `${figure(failures.length)} of ${counted(shards.length, "shard")} failed, so the output is not complete.`;
  throw new ResourceError(
    [summary, ...failures.slice(0, MOST_FAILURES_NAMED), "Mend the cause and run this again."].join("\n"),
  );
}

async function write(source: PostSource, out: string, inputs: string[], options: ClusterOptions): Promise<number> {
  const redis = await connect(options);
  const folder = shardFolder(out, options.shared);
  // What has been labelled is kept for the next run to the same file.
  let keep = out !== "-" && existsSync(folder);
  try {
    const shards = await cut(source, folder, options);
    keep = out !== "-";
    const count = await writeRows(out, gather(shards, redis, options), { inputs });
    keep = false;
    return count;
  } finally {
    redis.client.disconnect();
    if (!keep && existsSync(folder)) await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

export async function predictOnCluster(source: PostSource, out: string, options: ClusterOptions): Promise<number> {
  checkPath("out", out);
  checkOptions(options);
  warnUnused(options, ["threads", "device", "encodings"], "each worker has its own");
  if (options.model) warnUnused(options, ["encoder"], "--model has its own");
  const inputs = filesRead(source, options);
  await checkOutput(out, inputs);
  await checkApart(shardFolder(out, options.shared), inputs, { option: "--shared", replaced: true });
  const run = (): Promise<number> => write(source, out, inputs, options);
  return out === "-" ? run() : asOnlyWriter(out, run);
}
