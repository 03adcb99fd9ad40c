// Gets each shard done, whatever becomes of workers and of Redis.
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { hashOf } from "../../base/hash.js";
import type { Prediction } from "../../model/stream.js";
import { QUEUE, type ShardJob } from "./jobs.js";
import type { Connection } from "./redis.js";
import { isDone, readRows, type Shard } from "./shards.js";

const POLL_MS = 50;
const PATIENCE_MS = 5000;
const JOBS_PER_CALL = 500;
const JOB_OPTIONS = {
  attempts: 3,
  backoff: { type: "exponential", delay: 500 },
  removeOnComplete: true,
  removeOnFail: { age: 24 * 3600 },
  stackTraceLimit: 1,
};

export type Outcome = { shard: Shard; rows: Prediction[] } | { shard: Shard; failure: string };

/** Redis ignores a job whose id it holds already, so adding one again is safe. */
function idOf({ job }: Shard): string {
  return `${job.shard}-${hashOf([job.folder, job.model])}`;
}

/** Each shard's outcome, in order. */
export async function* dispatch(
  shards: readonly Shard[],
  { client, address, onError }: Connection,
  onWarning?: (message: string) => void,
): AsyncGenerator<Outcome> {
  const queue = new Queue<ShardJob>(QUEUE, { connection: client, defaultJobOptions: JOB_OPTIONS }).on("error", onError);
  async function enqueue(from: number): Promise<void> {
    const jobs = shards
      .slice(from)
      .filter((shard) => !isDone(shard))
      .map((shard) => ({ name: "shard", data: shard.job, opts: { jobId: idOf(shard) } }));
    for (let at = 0; at < jobs.length; at += JOBS_PER_CALL) await queue.addBulk(jobs.slice(at, at + JOBS_PER_CALL));
  }

  let askAt = Date.now() + PATIENCE_MS;
  async function warnIfAlone(): Promise<void> {
    if (Date.now() < askAt) return;
    // Some hosted servers do not list their clients.
    const alone = (await queue.getWorkersCount().catch(() => undefined)) === 0;
    askAt = Date.now() + (alone ? 12 : 1) * PATIENCE_MS;
    if (alone) onWarning?.(`No worker is connected to ${address}. Start one with "stancegraph worker --redis URL".`);
  }

  async function outcomeOf(at: number): Promise<Outcome> {
    const shard = shards[at];
    for (let state = ""; ; state = await queue.getJobState(idOf(shard))) {
      // A worker writes the rows before it ends the job, so they are looked for after the state is read.
      const rows = await readRows(shard);
      if (rows) return { shard, rows };
      if (state === "failed") return { shard, failure: (await queue.getJob(idOf(shard)))?.failedReason ?? "unknown" };
      // Redis has lost the job, and perhaps all of them.
      if (state === "unknown") await enqueue(at);
      await warnIfAlone();
      await sleep(POLL_MS);
    }
  }

  try {
    // What failed in an earlier run gets new tries.
    const failed = new Set(await queue.getRanges(["failed"], 0, -1));
    await Promise.all(shards.filter((shard) => failed.has(idOf(shard))).map((shard) => queue.remove(idOf(shard))));
    await enqueue(0);
    for (const at of shards.keys()) yield await outcomeOf(at);
  } finally {
    await queue.close();
  }
}
