// The encoder on a GPU, beside PyTorch on the same card. See docs/gpu.md.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { program } from "commander";
import { packagePath } from "../../dist/base/package-path.js";
import { randomIndex, seeded } from "../../dist/base/random.js";
import { positiveInteger } from "../../dist/cli/engine-options.js";
import { formatTable } from "../../dist/cli/table.js";
import { locateEncoder } from "../../dist/encoder/hub/locate.js";
import { loadTokenizer } from "../../dist/encoder/tokenizers/index.js";
import { fineTune } from "../../dist/encoder/tuning/fine-tune.js";
import { startingWeights } from "../../dist/encoder/tuning/learner.js";
import { openStored } from "../../dist/encoder/weights/stored.js";
import { asStatement } from "../../dist/language/claims.js";
import { loadNliModel } from "../../dist/model/model.js";
import { readPosts, writeRows } from "../../dist/posts/index.js";
import { viewPlans } from "../../dist/systems/lacrscore/presets.js";
import { stanceObjective } from "../../dist/systems/tuned/classifier.js";
import { choosePath } from "../../dist/tensor/backends/auto/choice.js";
import { survey } from "../../dist/tensor/backends/auto/remembered.js";
import { Placement } from "../../dist/tensor/backends/index.js";
import { nameOfPath } from "../../dist/tensor/backends/webgpu/paths.js";

const TUNED = viewPlans({ preset: "default" }).find(({ tuning }) => tuning);
const BATCH = 16;
const MAX_TOKENS = 128;
const BASE_SHAPE = {
  hidden_size: 768,
  pooler_hidden_size: 768,
  intermediate_size: 3072,
  num_hidden_layers: 12,
  num_attention_heads: 12,
  max_position_embeddings: 512,
  position_buckets: 256,
  vocab_size: 128_100,
};

const options = program
  .option("--encoder <name|dir>", "an inference model", TUNED.encoder)
  .option("--stand-in", "use random weights in the shape of DeBERTa-v3-base, which need no download")
  .option("--posts <n>", "how many to label", positiveInteger, 20_000)
  .option("--tuned-posts <n>", "how many to tune on", positiveInteger, 2000)
  .option("--python <path>", "a Python with torch, transformers and peft", process.env.PYTHON ?? "python3")
  .option("--dry-run", "accept a software driver, and run PyTorch on the CPU")
  .parse()
  .opts();
const scratch = mkdtempSync(join(tmpdir(), "stancegraph-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

function peer(task, job) {
  const input = JSON.stringify({ task, device: options.dryRun ? "cpu" : "cuda", ...job });
  const printed = execFileSync(options.python, [join(import.meta.dirname, "gpu_peer.py")], {
    input,
    encoding: "utf8",
    stdio: "pipe",
  });
  return JSON.parse(printed.trim().split("\n").at(-1));
}

/** The tests' tiny DeBERTa lends its tokenizer and the rest of its config. */
function standIn() {
  const [tiny, folder] = [packagePath("test/encoder/fixtures/deberta-v2"), mkdtempSync(join(scratch, "encoder-"))];
  for (const file of ["tokenizer.json", "tokenizer_config.json"]) copyFileSync(join(tiny, file), join(folder, file));
  const config = JSON.parse(readFileSync(join(tiny, "config.json"), "utf8"));
  writeFileSync(join(folder, "config.json"), JSON.stringify({ ...config, ...BASE_SHAPE }));
  peer("stand-in", { encoder: folder });
  return folder;
}

/** Distinct posts of the demo's words. With their claim they have from 24 to 80 tokens, as tweets do. */
async function madeUpPosts(count, tokenize) {
  const demo = await readPosts(packagePath("examples/demo/train.csv"));
  const lengthOf = (input) => tokenize(input).ids.length;
  const words = demo.flatMap(({ text }) => text.split(" ")).map((text) => [text, lengthOf({ text }) - 2]);
  const random = seeded("posts");
  return Array.from({ length: count }, (_, at) => {
    const post = { id: String(at), text: String(at), claim: "It is safe." };
    for (let left = 24 + randomIndex(56, random) - lengthOf(inputOf(post)); left > 0; ) {
      const [word, tokens] = words[randomIndex(words.length, random)];
      post.text += ` ${word}`;
      left -= tokens;
    }
    return post;
  });
}

function inputOf({ text, claim }) {
  return { text, pair: asStatement(claim) };
}

/** Options that keep a run on the best of the paths that `keep` accepts. Going on with the CPU would spoil its time. */
function onBest(found, keep) {
  const own = { ...found, outcomes: found.outcomes.filter(({ path }) => keep(path)) };
  const run = { device: "gpu", onWarning: (message) => program.error(message) };
  const { path, fault } = choosePath(own, run);
  if (fault) program.error(fault);
  return [nameOfPath(path), { ...run, placement: new Placement(run, async () => own) }];
}

async function label(encoder, run, posts, warmUp) {
  const [input, out] = ["posts.jsonl", "labels.jsonl"].map((name) => join(scratch, name));
  await writeRows(input, [posts]);
  const model = await loadNliModel({ encoder, ...run });
  await model.predict(warmUp);
  const start = performance.now();
  await model.predictToFile(input, out);
  const seconds = (performance.now() - start) / 1000;
  await model.close();
  return seconds;
}

/** The second of two epochs, with its checkpoint. The first compiles the kernels. */
async function tune(encoder, run, posts) {
  const examples = posts.map((post, at) => ({ input: inputOf(post), truth: at % 3 }));
  const ends = new Map();
  await fineTune({
    ...run,
    ...TUNED.tuning,
    ...{ base: encoder, folder: join(scratch, "tuned"), epochs: 2, maxTokens: MAX_TOKENS, seed: 1, task: "" },
    objective: (pretrained) => stanceObjective(pretrained, examples, [], 1, BATCH),
    onProgress: ({ done, total }) => ends.set(done / total, performance.now()),
  });
  return (ends.get(1) - ends.get(0.5)) / 1000;
}

/** The layers that `default` adapts, and the adapters' rank. */
async function adaptersOf(encoder) {
  const stored = await openStored(encoder);
  const weights = await startingWeights(stored, { ...TUNED.tuning, seed: 1 }).finally(stored.close);
  const downs = Object.entries(weights).filter(([name]) => name.endsWith(".down"));
  return { layers: downs.map(([name]) => name.split(".").slice(1, -1).join(".")), rank: downs[0][1].dims[0] };
}

const found = await survey({});
if (found.adapter.software && !options.dryRun) program.error("A software driver is not a GPU.");
console.log(`${found.adapter.description}${options.dryRun ? ". This is a dry run: its times mean nothing." : ""}`);
for (const { path, rate, fault } of found.outcomes)
  if (rate ?? fault) console.log(`  ${nameOfPath(path)}: ${fault ?? `${Math.round(rate)} tokens/s in the trial`}`);

const encoder = options.standIn ? standIn() : await locateEncoder(options.encoder);
const tokenize = await loadTokenizer(encoder, MAX_TOKENS);
const all = await madeUpPosts(Math.ceil(1.1 * options.posts), tokenize);
const [posts, warmUp] = [all.slice(0, options.posts), all.slice(options.posts)];
const tuned = all.slice(0, options.tunedPosts);
const rowsOf = (some) => some.map((post) => tokenize(inputOf(post)).ids);
const [coreName, core] = onBest(found, ({ kind }) => kind === "core");
const [bestName, best] = onBest(found, () => true);

const ours = { core: await label(encoder, core, posts, warmUp), best: await label(encoder, best, posts, warmUp) };
const torch = peer("label", { encoder, rows: rowsOf(posts) });
const epoch = await tune(encoder, best, tuned);
const peft = peer("tune", { encoder, rows: rowsOf(tuned), batch: BATCH, ...(await adaptersOf(encoder)) });

const row = (job, { length }, seconds, peerName, peerSeconds, target) => [
  ...[job, (length / seconds).toFixed(1), peerName, (length / peerSeconds).toFixed(1)],
  ...[(peerSeconds / seconds).toFixed(2), String(target)],
];
console.log(
  formatTable([
    [
      `posts of ${Math.round(rowsOf(posts).flat().length / posts.length)} tokens`,
      "posts/s",
      "peer",
      "posts/s",
      "our lead",
      "target",
    ],
    row(`labelling: ${coreName}`, posts, ours.core, "PyTorch, float32", torch.float32, 1),
    row(`labelling: ${bestName}`, posts, ours.best, "PyTorch, float32", torch.float32, 2),
    row(`labelling: ${bestName}`, posts, ours.best, "PyTorch, float16", torch.float16, 1),
    row(`an epoch: ${bestName}`, tuned, epoch, "PyTorch and peft, float32", peft, 1),
  ]),
);
