// Times labelling and fine-tuning beside transformers.js and PyTorch, on the same posts. See docs/encoders.md.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { program } from "commander";
import { positiveInteger } from "../../dist/cli/engine-options.js";
import { formatTable } from "../../dist/cli/table.js";
import { locateEncoder } from "../../dist/encoder/hub/locate.js";
import { DEFAULT_ENCODER } from "../../dist/encoder/index.js";
import { fineTune } from "../../dist/encoder/tuning/fine-tune.js";
import { loadModel, readPosts, STANCES, train, writeRows } from "../../dist/index.js";
import { resolveRuntime } from "../../dist/model/runtime.js";
import { stanceObjective } from "../../dist/systems/tuned/classifier.js";

const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "stancegraph-bench-"));
const secondsSince = (start) => (performance.now() - start) / 1000;

/** Distinct texts, so that our cache of duplicates gains nothing. */
async function postsFrom(file, count) {
  const posts = (await readPosts(file)).filter(({ stance }) => stance);
  const distinct = [...new Map(posts.map((post) => [post.text, post])).values()].slice(0, count);
  return distinct.map((post) => ({ ...post, truth: STANCES.indexOf(post.stance) }));
}

/** A peer prints the seconds of its work, which leave out starting and loading. */
function runProgram(command, args, posts) {
  const start = performance.now();
  const printed = execFileSync(command, args, { input: posts && JSON.stringify(posts), stdio: "pipe" });
  return { working: Number(printed), whole: secondsSince(start) };
}

function printRates(posts, results) {
  const [ours] = Object.values(results);
  const cells = (seconds, kind) =>
    seconds[kind] && ours[kind]
      ? [(posts.length / seconds[kind]).toFixed(1), (seconds[kind] / ours[kind]).toFixed(2)]
      : [];
  const header = [
    `${posts.length} posts`,
    "posts/s once loaded",
    "our lead",
    ...(ours.whole ? ["posts/s, whole process", "our lead"] : []),
  ];
  const rows = Object.entries(results).map(([name, seconds]) => [
    name,
    ...cells(seconds, "working"),
    ...cells(seconds, "whole"),
  ]);
  console.log(formatTable([header, ...rows]));
}

async function benchPredict(file, { posts: count = 2000, python }) {
  const posts = await postsFrom(file, count);
  const [folder, input, out] = ["model", "posts.jsonl", "labels.jsonl"].map((name) => join(scratch, name));
  await writeRows(input, [posts]);
  await (await train(posts, { preset: "fast", out: folder })).close();
  const [int8, float32] = [await loadModel(folder), await loadModel(folder, { precision: "float32" })];
  await int8.predict(posts.slice(0, 64).map((post) => ({ ...post, text: `Warm up ${post.id}` })));
  const start = performance.now();
  await int8.predictToFile(input, out);
  const working = secondsSince(start);
  const [ours, exact] = [
    await int8.predict(posts).finally(int8.close),
    await float32.predict(posts).finally(float32.close),
  ];
  console.log(`Int8 changes ${ours.filter(({ stance }, at) => stance !== exact[at].stance).length} labels.`);

  const node = (...args) => runProgram(process.execPath, [here("peer.js"), ...args], posts);
  const torch = (...args) => runProgram(python, [here("peer.py"), "encode", DEFAULT_ENCODER, ...args], posts);
  const cli = [here("../../dist/cli/main.js"), "predict", input, "--model", folder, "--out", out];
  printRates(posts, {
    "stancegraph predict, file to file": { ...runProgram(process.execPath, cli), working },
    "transformers.js as it comes": node("fp32"),
    "transformers.js, q8, sorted": node("q8", "sorted"),
    "PyTorch, sorted": torch("sorted"),
    "PyTorch, sorted, oneDNN": torch("sorted", "onednn"),
  });
}

async function benchEpoch(file, { posts: count = 960, python, encoder, adapters }) {
  const posts = await postsFrom(file, count);
  const examples = posts.map(({ text, claim, truth }) => ({ input: { text, pair: claim }, truth }));
  const marks = [];
  await fineTune({
    ...(await resolveRuntime({ device: "cpu" })),
    ...{
      base: await locateEncoder(encoder),
      folder: scratch,
      epochs: 1,
      rate: 8e-5,
      maxTokens: 128,
      seed: 1,
      task: "",
      ...(adapters && { adapters, frozenShare: 1 / 3 }),
    },
    objective: (bert) => stanceObjective(bert, examples, [], 1, adapters ? 16 : 32),
    onProgress: () => marks.push(performance.now()),
  });
  const job = [here("peer.py"), "epoch", encoder, ...(adapters ? ["adapters"] : [])];
  const torch = (...args) => runProgram(python, [...job, ...args], posts);
  printRates(posts, {
    "stancegraph, with its checkpoint": { working: (marks.at(-1) - marks[0]) / 1000 },
    "PyTorch, shuffled and padded": torch(),
    "PyTorch, grouped by length": torch("sorted"),
    "PyTorch, grouped by length, oneDNN": torch("sorted", "onednn"),
  });
}

for (const [name, bench] of Object.entries({ predict: benchPredict, epoch: benchEpoch })) {
  const command = program
    .command(name)
    .argument("<file>", "labelled posts")
    .option("--posts <n>", "how many of them", positiveInteger)
    .option("--python <path>", "a Python with torch and transformers", "python3")
    .action(bench);
  if (name === "epoch")
    command
      .option("--encoder <name>", "the encoder to tune", DEFAULT_ENCODER)
      .option("--adapters", "tune as the default preset does; PyTorch then needs peft");
}
await program.parseAsync().finally(() => rmSync(scratch, { recursive: true }));
