// Two workers on a core each beside one, and what the queue costs for a shard. It needs Linux's taskset.
// Usage: node bench/service/cluster.js MODEL POSTS_FILE [COUNT] [workers|queue]
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Worker } from "bullmq";
import { Redis } from "ioredis";
import { writeAtomically } from "../../dist/base/atomic.js";
import { writeRows } from "../../dist/posts/index.js";
import { QUEUE, shardFiles } from "../../dist/service/cluster/jobs.js";
import { predictOnCluster } from "../../dist/service/index.js";
import { startRedis } from "../../scripts/redis.js";
import { distinctPosts, scratch, seconds, start } from "./support.js";

const [model, file, count = 3500, part] = process.argv.slice(2);
const { posts, input } = await distinctPosts(file, Number(count));
const redis = await startRedis();
process.on("exit", redis.kill);

/** The whole command is timed, with the workers' loading of the model. */
async function withWorkers(cores) {
  const worker = ["worker", "--redis", redis.url, "--threads", "1"];
  const workers = await Promise.all(cores.map((core) => start(worker, /Ready/, core)));
  const out = join(scratch, `${cores.length}.jsonl`);
  const predict = ["predict", input, "--model", model, "--redis", redis.url, "--out", out];
  const taken = await seconds(async () => (await start(predict, /Cutting/)).exited);
  await Promise.all(workers.map(({ stop }) => stop()));
  console.log(`${cores.length} on a core each: ${taken.toFixed(1)} s, ${(posts.length / taken).toFixed(0)} posts/s`);
  return { taken, rows: readFileSync(out, "utf8") };
}

/** With a worker that only copies each shard's file and adds a verdict, all that is left is the queue's cost. */
async function queueCost(shardSize, shards) {
  const rows = Array.from({ length: shardSize * shards }, (_, at) => ({ ...posts[at % posts.length], id: String(at) }));
  await writeRows(input, [rows]);
  const client = new Redis(redis.url, { maxRetriesPerRequest: null });
  const usage = async () => {
    const info = await client.info();
    const field = (name) => Number(new RegExp(`${name}:([\\d.]+)`).exec(info)[1]);
    return { cpu: field("used_cpu_sys") + field("used_cpu_user"), bytes: field("used_memory") };
  };
  const verdict = { stance: "none", probabilities: { accept: 1 / 3, reject: 1 / 3, none: 1 / 3 }, model };
  async function copy({ data }) {
    const files = shardFiles(data);
    const read = JSON.parse(await readFile(files.posts, "utf8"));
    await writeAtomically(files.rows, JSON.stringify(read.map((post) => ({ ...post, ...verdict }))));
  }
  const began = {};
  const onProgress = ({ task }) => {
    began[task] ??= performance.now();
  };
  const options = { model, redis: redis.url, shardSize, onProgress };
  const before = await usage();

  // The worker starts when all is cut and queued, so that the two are timed apart.
  const worker = new Worker(QUEUE, copy, { connection: client, autorun: false });
  const run = predictOnCluster(input, join(scratch, "queue.jsonl"), options);
  await until(async () => (await client.llen(`bull:${QUEUE}:wait`)) === shards);
  const queued = await usage();
  let left = shards;
  const total = await seconds(() =>
    Promise.all([run, new Promise((resolve) => worker.on("completed", () => --left || resolve()).run())]),
  );
  const after = await usage();
  await worker.close();
  client.disconnect();
  const each = (time) => `${((1000 * time) / shards).toFixed(2)} ms`;
  const cutting = (began["Labelling on workers"] - began["Cutting shards"]) / 1000;
  console.log(
    `${shards} shards of ${shardSize}, each: cut ${each(cutting)}; taken, copied and gathered ${each(total)}; ` +
      `Redis ${each(after.cpu - before.cpu)} of CPU and ${Math.round((queued.bytes - before.bytes) / shards)} bytes`,
  );
}

async function until(test) {
  while (!(await test())) await new Promise((resolve) => setTimeout(resolve, 100));
}

if (part !== "queue") {
  const [one, two] = [await withWorkers(["0"]), await withWorkers(["0", "1"])];
  console.log(`${(one.taken / two.taken).toFixed(2)} times, same rows: ${one.rows === two.rows}`);
}
if (part !== "workers") {
  await queueCost(1, 1000);
  await queueCost(1024, 200);
}
process.exit();
