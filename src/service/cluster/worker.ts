import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "bullmq";
import { checkWhole } from "../../base/arguments.js";
import { writeAtomically } from "../../base/atomic.js";
import { warnUnused } from "../../base/unused-options.js";
import { pathFault } from "../../base/wording.js";
import { readModelInfo } from "../../model/manifest.js";
import type { Model } from "../../model/model.js";
import { resolveRuntime } from "../../model/runtime.js";
import type { RunOptions } from "../../systems/system.js";
import type { Placement } from "../../tensor/backends/index.js";
import type { Precision } from "../../tensor/program.js";
import { type StampedModel, stampOf } from "../model-files.js";
import { JOB, loadJobModel, QUEUE, type ShardJob, shardFiles, shardName } from "./jobs.js";
import { connect, type RedisOptions } from "./redis.js";
import { isDone } from "./shards.js";

const DEFAULT_LOCK_SECONDS = 10;
/** A shard whose worker has died this often is taken to be the cause. */
const MOST_STALLS = 4;
/** A worker that fails everything at once would use up the tries of the whole queue before the others got to it. */
const PAUSE_AFTER_FAILURE_MS = 250;

export interface WorkerOptions extends Omit<RunOptions, "precision" | "parses">, RedisOptions {
  /** This machine's copy of the trained model. Default: the folder that each job names. */
  model?: string;
  /** After this long without a sign of life, the worker's shard goes to another. Default 10. */
  lockSeconds?: number;
  onShard?(event: { shard: string; rows: number; seconds?: number }): void;
  onWarning?(message: string): void;
}

export interface ShardWorker {
  /** Redis's host and port. */
  address: string;
  /** Finishes the shard in hand, and takes no more. */
  close(): Promise<void>;
}

/** Keeps the last model open for the next shard. */
function modelKeeper(options: WorkerOptions) {
  let kept: (StampedModel & { key: string }) | undefined;
  async function close(): Promise<void> {
    const last = kept;
    kept = undefined;
    await last?.model.close();
  }

  /** A worker runs for long, so it looks for its GPU before its first shard. */
  const placements = new Map<Precision | undefined, Placement>();
  async function placementFor({ precision, freeOnGpu }: ShardJob["task"]) {
    async function settled(asked: Precision | undefined): Promise<Placement> {
      const placement = placements.get(asked) ?? (await resolveRuntime({ ...options, precision: asked })).placement;
      placements.set(asked, placement);
      await placement.expect(Infinity);
      return placement;
    }
    const free = freeOnGpu ? await settled(undefined) : undefined;
    if (free?.device === "gpu") return { placement: free, precision: undefined };
    return { placement: free?.precision === precision ? free : await settled(precision), precision };
  }

  async function modelFor({ model: named, task }: ShardJob): Promise<Model> {
    const { modelHash, backend, parses } = task;
    const { placement, precision } = await placementFor(task);
    const source = (named.trained && options.model) || named.source;
    if (!named.trained) warnUnused(options, ["model"], "this run is by inference");
    if (backend !== "auto" && backend !== options.backend)
      warnUnused(options, ["backend"], `this run asks for ${backend}`);
    const key = JSON.stringify([source, precision, backend, parses]);
    if (kept?.key !== key || (kept.model.hash !== modelHash && kept.stamp !== (await stampOf(kept.folder)))) {
      await close();
      const runtime = {
        ...options,
        precision,
        placement,
        backend: backend === "auto" ? options.backend : backend,
        parses: parses?.map(({ path }) => path),
      };
      kept = { key, ...(await loadJobModel({ ...named, source }, runtime)) };
    }
    if (precision && kept.model.precision !== precision)
      throw new Error(`This machine cannot run ${precision}. Build its addon, or give predict --precision float32.`);
    if (kept.model.hash === modelHash) return kept.model;
    throw new Error(
      `${source} is not the model that the run began with: its hash is ${kept.model.hash}, not ${modelHash}.`,
    );
  }
  return { modelFor, close };
}

export async function startWorker(options: WorkerOptions): Promise<ShardWorker> {
  const { lockSeconds = DEFAULT_LOCK_SECONDS, onShard, onWarning } = options;
  checkWhole("lockSeconds", lockSeconds);
  if (options.model) await readModelInfo(options.model);
  // A GPU that was named and is not there would fail every shard.
  if (options.device === "gpu") await resolveRuntime(options);
  const { client, address, onError } = await connect(options);
  const models = modelKeeper(options);

  async function label(data: unknown): Promise<void> {
    const { data: job } = JOB.safeParse(data);
    if (!job) throw new Error("The job is not one that this version knows. Run the same version everywhere.");
    if (isDone({ job })) return;
    const { shard, task } = job;
    const files = shardFiles(job);
    const text = await readFile(files.posts, "utf8").catch((error) => {
      const cause = pathFault(error) ?? error.message;
      throw new Error(`${files.posts} cannot be read, as ${cause}. Workers must see --shared at the same path.`);
    });
    if (shardName(Number.parseInt(shard, 10), task, text) !== shard) throw new Error(`${files.posts} is damaged.`);
    const posts = JSON.parse(text);
    const model = await models.modelFor(job);
    const started = performance.now();
    onShard?.({ shard, rows: posts.length });
    // The encoders have their own threads, so this one is free to renew the lock.
    const { evidence, emotion } = task;
    const rows = await model.predict(posts, { evidence, emotion, onProgress: undefined, onWarning: undefined });
    // If the job ran twice, the run may be over by now and its folder gone.
    if (existsSync(files.posts)) await writeAtomically(files.rows, JSON.stringify(rows));
    onShard?.({ shard, rows: rows.length, seconds: (performance.now() - started) / 1000 });
  }

  let inHand: Promise<void> | undefined;
  async function attempt(data: unknown): Promise<void> {
    try {
      await label(data);
    } catch (error) {
      const { message } = error as Error;
      onWarning?.(`A shard failed: ${message}`);
      await sleep(PAUSE_AFTER_FAILURE_MS);
      throw new Error(`on ${hostname()}: ${message}`);
    }
  }
  const worker = new Worker(QUEUE, ({ data }) => (inHand = attempt(data)), {
    connection: client,
    lockDuration: lockSeconds * 1000,
    stalledInterval: lockSeconds * 250,
    maxStalledCount: MOST_STALLS,
    runRetryDelay: 1000,
  }).on("error", onError);
  await worker.waitUntilReady();

  let closing: Promise<void> | undefined;
  async function close(): Promise<void> {
    await worker.pause(true);
    await inHand?.catch(() => {});
    // Without Redis the job cannot be ended, but its rows are written, and they are what counts.
    await worker.close(client.status !== "ready");
    client.disconnect();
    await models.close();
  }
  return { address, close: () => (closing ??= close()) };
}
