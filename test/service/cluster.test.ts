import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Queue } from "bullmq";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { freePort, startRedis } from "../../scripts/redis.js";
import { loadModel, predictOnCluster, startWorker, type WorkerOptions } from "../../src/index.js";
import { scratchPaths } from "../encoder/support.js";
import { hasWebGpu } from "../engine/helpers.js";
import { watchSubmissions } from "../tensor/gpu-support.js";
import { commands, eventually, jsonLines, samplePosts, trainTiny } from "./support.js";

const path = scratchPaths();
const start = commands();
const [model, large, small] = [path("model"), path("large.jsonl"), path("small.jsonl")];
const PASSWORD = "pass/word-1";
let redis: Awaited<ReturnType<typeof startRedis>>;

beforeAll(async () => {
  [redis] = await Promise.all([startRedis(), trainTiny(model)]);
  writeFileSync(large, jsonLines(await samplePosts(6000)));
  writeFileSync(small, jsonLines(await samplePosts(100)));
});
afterAll(() => redis.kill());

async function single(input: string, name: string, options = {}): Promise<string> {
  const loaded = await loadModel(model);
  await loaded.predictToFile(input, path(name), options).finally(loaded.close);
  return readFileSync(path(name), "utf8");
}

async function worker(options: Partial<WorkerOptions> = {}) {
  const started = await startWorker({ redis: redis.url, threads: 1, ...options });
  onTestFinished(started.close);
  return started;
}

/** The folders of the shards of a run whose output is in `folder`, in order. */
function shardsIn(folder: string): string[] {
  const run = join(folder, readdirSync(folder).find((name) => name.endsWith(".shards")) ?? "none");
  return readdirSync(run)
    .sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10))
    .map((name) => join(run, name));
}
const doneIn = (folder: string) => shardsIn(folder).filter((shard) => existsSync(join(shard, "rows.json")));

test("through a killed worker, a Redis that lost its jobs and a killed coordinator, the output is one process's", async () => {
  const folder = path("survives");
  const predict = ["predict", large, "--model", model, "--redis", redis.url, "--shard-size", "400"];
  const coordinate = () => start([...predict, "--out", join(folder, "rows.jsonl")]);
  const work = () => start(["worker", "--redis", redis.url, "--threads", "1", "--lock-seconds", "1"]);
  const [coordinator, doomed] = [coordinate(), work()];
  const [, lost] = await doomed.says(/Took shard ([\w-]+)/);
  doomed.child.kill("SIGKILL");
  await doomed.status;
  expect(doomed.stderr).not.toContain("Labelled");

  // The next worker is held still at each step, so that the run cannot end before the next mishap.
  const survivor = work();
  await survivor.says(/Labelled/);
  survivor.child.kill("SIGSTOP");
  await redis.kill();
  await coordinator.says(/out of reach/);
  redis = await startRedis({ port: redis.port });
  survivor.child.kill("SIGCONT");
  await survivor.says(new RegExp(`Labelled shard ${lost}`));
  survivor.child.kill("SIGSTOP");
  coordinator.child.kill("SIGKILL");
  await coordinator.status;
  const done = doneIn(folder);
  expect(done.length).toBeLessThan(shardsIn(folder).length);
  writeFileSync(join(done[0], "rows.json"), "[{");

  const again = coordinate();
  survivor.child.kill("SIGCONT");
  expect(await again.status, again.stderr).toBe(0);
  expect(readFileSync(join(folder, "rows.jsonl"), "utf8")).toBe(await single(large, "large-rows.jsonl"));
  expect(readdirSync(folder)).toEqual(["rows.jsonl"]);
  // Only the shard whose rows were damaged was labelled twice.
  expect(survivor.stderr.match(/Labelled/g)).toHaveLength(21 + 1);
  survivor.child.kill("SIGTERM");
  expect(await survivor.status).toBe(0);
});

test("the shard of a killed worker goes to another when its lock runs out", async () => {
  const doomed = start(["worker", "--redis", redis.url, "--lock-seconds", "1"]);
  const coordinator = start(["predict", small, "--model", model, "--redis", redis.url, "--shared", path("lock")]);
  await doomed.says(/Took shard/);
  doomed.child.kill("SIGKILL");
  await doomed.status;
  expect(doneIn(path("lock"))).toEqual([]);
  await worker({ lockSeconds: 1 });
  expect(await coordinator.status).toBe(0);
  expect(coordinator.stdout).toBe(await single(small, "small-rows.jsonl"));
  expect(readdirSync(path("lock"))).toEqual([]);
});

test("on SIGTERM a worker finishes the shard in hand, and takes no other", async () => {
  const leaving = start(["worker", "--redis", redis.url]);
  const run = predictOnCluster(small, path("leaves", "rows.jsonl"), { model, redis: redis.url, shardSize: 70 });
  await leaving.says(/Took shard/);
  leaving.child.kill("SIGTERM");
  expect(await leaving.status).toBe(0);
  expect(doneIn(path("leaves"))).toHaveLength(1);
  await worker();
  expect(await run).toBe(140);
});

test("a shard that always fails is reported, nothing is written, and a second run does only that shard", async () => {
  const [folder, options] = [path("fails"), { model, redis: redis.url, shardSize: 35, evidence: 1 }];
  const out = join(folder, "rows.csv");
  const failing = predictOnCluster(small, out, options);
  const queue = new Queue("stancegraph", { connection: { host: "127.0.0.1", port: redis.port } });
  onTestFinished(() => queue.close());
  await eventually(async () => expect(await queue.getWaitingCount()).toBe(4));
  // Jobs hold references and the model's hash, and no post.
  for (const { data } of await queue.getWaiting()) {
    expect(data.task.modelHash).toMatch(/^[\da-f]{24}$/);
    expect(JSON.stringify(data).length).toBeLessThan(300 + 2 * folder.length);
  }
  writeFileSync(join(shardsIn(folder)[1], "posts.json"), "[]");
  const labelled: string[] = [];
  await worker({ onShard: ({ shard, seconds }) => seconds && labelled.push(shard) });
  await expect(failing).rejects.toThrow(/^1 of 4 shards failed.*\nShard 2-\w+, rows 36 to 70: .* is damaged/);
  expect([existsSync(out), labelled.length]).toEqual([false, 3]);

  expect(await predictOnCluster(small, out, options)).toBe(140);
  expect(labelled).toHaveLength(4);
  expect(readFileSync(out, "utf8")).toBe(await single(small, "small-rows.csv", { evidence: 1 }));
});

test("a worker may use a copy of the model, but not one that differs", async () => {
  const [copy, options] = [path("copy"), { model, redis: redis.url }];
  cpSync(model, copy, { recursive: true });
  const loaded = await loadModel(copy, { threads: 1 });
  await loaded.learn([{ id: "n", text: "Tea is lovely", claim: "Tea", stance: "accept" }]).finally(loaded.close);
  await worker({ model: copy });
  await expect(predictOnCluster(small, path("copy.jsonl"), options)).rejects.toThrow(
    "not the model that the run began",
  );
  cpSync(model, copy, { recursive: true });
  expect(await predictOnCluster(small, path("copy.jsonl"), options)).toBe(140);
});

test("what shards cannot do is refused before any work, and leaves nothing behind", async () => {
  mkdirSync(path("refused"));
  const [out, options] = [path("refused", "rows.jsonl"), { model, redis: redis.url, shardSize: 10 }];
  await trainTiny(path("chains"), { chains: "batch", maxChain: 3 });
  await expect(predictOnCluster(small, out, { ...options, model: path("chains") })).rejects.toThrow("--chains batch");
  writeFileSync(path("broken.jsonl"), '{"text":"a"}\n{"text":\n');
  await expect(predictOnCluster([small, path("broken.jsonl")], out, options)).rejects.toThrow("line 2");
  expect(readdirSync(path("refused"))).toEqual([]);
});

test("a password comes from the URL or the environment, is never shown, and a worker stops without Redis", async () => {
  const locked = await startRedis({ password: PASSWORD });
  onTestFinished(locked.kill);
  const urlWith = (password: string, port = locked.port) =>
    `redis://:${encodeURIComponent(password)}@127.0.0.1:${port}`;
  await (await worker({ redis: urlWith(PASSWORD) })).close();
  for (const url of [locked.url, urlWith("word-2"), urlWith("word-2", await freePort()), "redis:/:word-2@"]) {
    const error = await startWorker({ redis: url }).catch((refusal) => refusal);
    expect(error.name).toBe("InputError");
    expect(error.message).not.toContain("word-2");
  }
  const command = start(["worker", "--redis", locked.url], { STANCEGRAPH_REDIS_PASSWORD: PASSWORD });
  await command.says(/Ready/);
  await locked.kill();
  await command.says(/out of reach/);
  command.child.kill("SIGTERM");
  expect(await command.status).toBe(0);
  expect(command.stderr).not.toContain("word-1");
});

test.skipIf(!hasWebGpu)("a worker's GPU uses int8 only where the run asks for it", async () => {
  const { all } = watchSubmissions();
  await worker({ device: "gpu" });
  for (const precision of [undefined, "int8"] as const) {
    await predictOnCluster(await samplePosts(3), path(`gpu-${precision}.jsonl`), {
      model,
      redis: redis.url,
      precision,
    });
    const files = all.splice(0).flatMap(({ dispatches = [] }) => dispatches.flatMap(({ kernel }) => kernel.files));
    expect(files).toContain("tensor/attend");
    expect(files.includes("tensor/blocks-int8")).toBe(precision === "int8");
  }
});
