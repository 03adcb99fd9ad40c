// Times labelling and fine-tuning beside their peers, on the same posts. See docs/encoders.md.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { program } from "commander";
import { cacheFolder } from "../../dist/base/cache-folder.js";
import { total } from "../../dist/base/lists.js";
import { positiveInteger } from "../../dist/cli/engine-options.js";
import { formatTable } from "../../dist/cli/table.js";
import { locateEncoder } from "../../dist/encoder/hub/locate.js";
import { DEFAULT_ENCODER } from "../../dist/encoder/index.js";
import { loadTokenizer } from "../../dist/encoder/tokenizers/index.js";
import { fineTune } from "../../dist/encoder/tuning/fine-tune.js";
import { readConfig } from "../../dist/encoder/weights/stored.js";
import { loadModel, loadNliModel, readPosts, STANCES, train, writeRows } from "../../dist/index.js";
import { asStatement } from "../../dist/language/claims.js";
import { NLI_ENCODER } from "../../dist/systems/nli/labels.js";
import { stanceObjective } from "../../dist/systems/tuned/classifier.js";
import { defaultInstructionSet } from "../../dist/tensor/backends/native.js";

const WARM_UP_POSTS = 256;
const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "stancegraph-bench-"));
const secondsSince = (start) => (performance.now() - start) / 1000;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Distinct texts, so that our cache of duplicates gains nothing. `words` cuts or joins them to that length. */
async function postsFrom(files, words) {
  const all = (await readPosts(files)).filter(({ stance }) => stance);
  const resized = all.map((post, at) => {
    const following = Array.from({ length: Math.ceil(words / 8) }, (_, next) => all[(at + next) % all.length].text);
    return words ? { ...post, text: following.join(" ").split(/\s+/, words).join(" ") } : post;
  });
  const distinct = [...new Map(resized.map((post) => [post.text, post])).values()];
  return distinct.map(({ id, text, claim, stance }) => ({ id, text, claim, stance }));
}

/** A peer prints a number: the seconds of its work, which leave out starting and loading. */
function printedBy(command, args, input) {
  const env = { ...process.env, ORT_DISABLE_TELEMETRY: "1" };
  return Number(execFileSync(command, args, { input: JSON.stringify(input), env, stdio: "pipe" }));
}

/** The entries take turns, so that a busy spell of the machine falls on all of them. Gives each one's median. */
async function inTurns(rounds, entries) {
  const results = Object.fromEntries(Object.keys(entries).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++)
    for (const [name, measure] of Object.entries(entries)) results[name].push(await measure());
  return Object.fromEntries(Object.entries(results).map(([name, values]) => [name, median(values)]));
}

function printRates(title, count, results) {
  const [ours] = Object.values(results);
  const rows = Object.entries(results).map(([name, seconds]) => [
    name,
    (count / seconds).toFixed(1),
    (seconds / ours).toFixed(2),
  ]);
  console.log(formatTable([[title, "posts/s", "our lead"], ...rows]));
}

/** Of the linear layers alone. A classifier's last layer works on one token, but for its keys and values. */
function multiplyAdds({ hidden_size: width, intermediate_size: wide, num_hidden_layers: layers }, rows, classifies) {
  const [ofAll, ofAsking] = [2 * width * width, 2 * width * (width + wide)];
  const tokens = total(rows.map(({ length }) => length));
  return tokens * layers * (ofAll + ofAsking) - (classifies ? (tokens - rows.length) * ofAsking : 0);
}

/** It is known for x64's instruction sets alone. */
function peakMeasure() {
  const set = defaultInstructionSet();
  if (!set.startsWith("avx")) return {};
  execFileSync("c++", ["-O2", "-pthread", here("peak.cpp"), "-o", join(scratch, "peak")]);
  return { peak: () => printedBy(join(scratch, "peak"), [set, String(availableParallelism())]) };
}

async function benchPredict(files, { posts: count, nli, words, rounds, python, allPeers }) {
  const all = await postsFrom(files, words);
  const [warmUp, posts] = [all.slice(-WARM_UP_POSTS), all.slice(0, -WARM_UP_POSTS).slice(0, count)];
  const [folder, input, out] = ["model", "posts.jsonl", "labels.jsonl"].map((name) => join(scratch, name));
  await writeRows(input, [posts]);
  if (!nli) await (await train(await postsFrom(files), { preset: "fast", out: folder, device: "cpu" })).close();
  const open = (precision) =>
    nli ? loadNliModel({ precision, device: "cpu" }) : loadModel(folder, { precision, device: "cpu" });

  async function ours() {
    const model = await open("int8");
    await model.predict(warmUp.slice(0, nli ? 16 : WARM_UP_POSTS));
    const start = performance.now();
    await model.predictToFile(input, out);
    const seconds = secondsSince(start);
    await model.close();
    return seconds;
  }

  const encoder = await locateEncoder(nli ? NLI_ENCODER : DEFAULT_ENCODER);
  const tokenize = await loadTokenizer(encoder, 256);
  const rows = posts.map(({ text, claim }) => tokenize({ text, pair: nli ? asStatement(claim) : undefined }).ids);
  const work = join(cacheFolder(), "bench", basename(encoder));
  const torch = (...flags) => printedBy(python, [here("peer.py"), "encode", encoder, ...flags], rows);
  const { peak, ...results } = await inTurns(rounds, {
    "stancegraph, file to file": ours,
    ...peakMeasure(),
    "ONNX Runtime, int8": () => printedBy(python, [here("peer_onnx.py"), encoder, work], rows),
    ...(allPeers && { "PyTorch, bfloat16": () => torch("bfloat16"), "PyTorch, float32": torch }),
  });
  printRates(`${posts.length} posts of ${Math.round(rows.flat().length / rows.length)} tokens`, posts.length, results);
  const rate = multiplyAdds(await readConfig(encoder), rows, nli) / Object.values(results)[0];
  const share = peak ? `, ${Math.round((100 * rate) / peak)}% of the cores' ${Math.round(peak / 1e9)} G` : "";
  console.log(`${Math.round(rate / 1e9)} G multiply-adds a second on ${defaultInstructionSet()}${share}.`);
  if (!allPeers) return;
  const stances = [];
  for (const precision of ["int8", "float32"]) {
    const model = await open(precision);
    stances.push((await model.predict(posts).finally(model.close)).map(({ stance }) => stance));
  }
  console.log(`Int8 changes ${stances[0].filter((stance, at) => stance !== stances[1][at]).length} labels.`);
}

async function benchEpoch(files, { posts: count, adapters, words, rounds, python }) {
  const posts = (await postsFrom(files, words)).slice(0, count);
  const examples = posts.map(({ text, claim, stance }) => ({
    input: { text, pair: asStatement(claim) },
    truth: STANCES.indexOf(stance),
  }));
  const base = await locateEncoder(adapters ? NLI_ENCODER : DEFAULT_ENCODER);

  async function ours() {
    const marks = [];
    await fineTune({
      ...{
        base,
        folder: mkdtempSync(join(scratch, "epoch-")),
        epochs: 1,
        rate: 5e-5,
        maxTokens: 128,
        seed: 1,
        task: "",
      },
      ...(adapters && { adapters, frozenShare: 1 / 3 }),
      objective: (pretrained) => stanceObjective(pretrained, examples, [], 1, adapters ? 16 : 32),
      onProgress: () => marks.push(performance.now()),
    });
    return (marks.at(-1) - marks[0]) / 1000;
  }

  const tokenize = await loadTokenizer(base, 128);
  const rows = examples.map(({ input }) => tokenize(input).ids);
  const torch = (...flags) =>
    printedBy(python, [here("peer.py"), adapters ? "adapters" : "epoch", base, ...flags], rows);
  const results = await inTurns(rounds, {
    "stancegraph, with its checkpoint": ours,
    "PyTorch, float32": torch,
    "PyTorch, bfloat16": () => torch("bfloat16"),
  });
  printRates(`${posts.length} pairs of ${Math.round(rows.flat().length / rows.length)} tokens`, posts.length, results);
}

const command = (name, posts) =>
  program
    .command(name)
    .argument("<file...>", "labelled posts")
    .option("--posts <n>", "how many of them", positiveInteger, posts)
    .option("--words <n>", "cut or join the posts to this many words", positiveInteger)
    .option("--rounds <n>", "how often each is timed", positiveInteger, 1)
    .option("--python <path>", "a Python with bench/encoder/requirements.txt", "python3");
command("predict", 8000)
  .option("--nli", "time the inference model, DeBERTa-v3-base, in place of the fast preset")
  .option("--all-peers", "add PyTorch, and count the labels that int8 changes")
  .action(benchPredict);
command("epoch", 960)
  .option("--adapters", "tune as the default preset does, in place of all of MiniLM")
  .action(benchEpoch);
await program.parseAsync().finally(() => rmSync(scratch, { recursive: true }));
