// An option that was given either takes effect or earns a warning.
import { describe, expect, test } from "vitest";
import {
  compare,
  drawSample,
  evaluate,
  loadModel,
  prepare,
  readPosts,
  report,
  search,
  serve,
  train,
  writeRows,
} from "../../src/index.js";
import { viewPlans } from "../../src/systems/lacrscore/presets.js";
import { parseSettings } from "../../src/systems/settings.js";
import { demoFile, tinyModel } from "../encoder/support.js";
import { file, path, run } from "../posts/support.js";
import { writeLexicon, writeParses } from "../systems/support.js";

const posts = (await readPosts(demoFile("test"))).filter((_, at) => at % 2 === 0);
const encoder = tinyModel("bert");
const [table, workbook, lines] = ["csv", "xlsx", "jsonl"].map((extension) => path(`posts.${extension}`));
for (const out of [table, workbook, lines]) await writeRows(out, [posts]);
await (await train(posts, { system: "random", out: path("random") })).close();

/** The options that a call says it does not use. */
async function unusedBy(call, options) {
  const warnings = [];
  await (await call({ ...options, onWarning: (message) => warnings.push(message) }))?.close?.();
  return warnings
    .flatMap((message) => /(?:--|no option ")([\w-]+)(?: is|", so it is) not used/.exec(message)?.[1] ?? [])
    .sort();
}

describe("a setting changes a system's rows, or earns a warning", async () => {
  const files = { parses: await writeParses(path("a.conllu"), posts), lexicon: await writeLexicon(path("a.json")) };
  const changes = {
    ke: "transe",
    dim: 4,
    maxChain: 4,
    postOnly: true,
    loss: "contrastive",
    epochs: 2,
    rate: 0.01,
    seed: 2,
  };

  async function trained(options) {
    let rows = [];
    const unused = await unusedBy(async (all) => {
      const model = await train(posts, all);
      rows = (await model.predict(posts)).map(({ probabilities }) => probabilities);
      return model;
    }, options);
    return { rows, unused };
  }

  test.each([
    [{ system: "lacrscore", preset: "fast", encoder }, ["epochs", "lexicon", "loss", "parses", "post-only"]],
    [{ system: "classifier", encoder, epochs: 1 }, ["dim", "ke", "lexicon", "loss", "max-chain", "parses"]],
    [
      { system: "nli", encoder },
      ["dim", "epochs", "ke", "lexicon", "loss", "max-chain", "parses", "post-only", "rate", "seed"],
    ],
    [{ system: "random" }, ["dim", "epochs", "ke", "lexicon", "loss", "max-chain", "parses", "post-only", "rate"]],
  ])("%j", async (base, expected) => {
    const flagOf = (name) => name.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);
    const entries = Object.entries({ ...changes, ...files });
    const isIdle = ([name]) => expected.includes(flagOf(name));
    const plain = await trained(base);
    expect(plain.unused).toEqual([]);
    expect(await trained({ ...base, ...Object.fromEntries(entries.filter(isIdle)) })).toEqual({
      ...plain,
      unused: expected,
    });
    for (const [name, value] of entries.filter((entry) => !isIdle(entry))) {
      const { rows, unused } = await trained({ ...base, [name]: value });
      expect(unused, name).toEqual([]);
      expect(rows, name).not.toEqual(plain.rows);
    }
  });
});

test("lacrscore's rate goes to its tuned views, where it has any", () => {
  const rates = (preset) =>
    viewPlans(parseSettings({ preset, rate: 0.5 })).map((plan) => plan.tuning?.rate ?? plan.headRate);
  expect(["fast", "default", "best", "paper"].map(rates)).toEqual([
    [0.5],
    [undefined, 0.5],
    [undefined, 0.5, 0.5],
    [0.5],
  ]);
});

const predict = (source) => async (options) => {
  const model = await loadModel(path("random"));
  await model.predict(source, options).finally(model.close);
};

test.each([
  ["a misspelling", (all) => train(posts, all), { system: "random", sead: 2 }, ["sead"]],
  [
    "loading",
    (all) => loadModel(path("random"), all),
    { backend: "js", parses: table, emotion: true },
    ["backend", "emotion", "parses"],
  ],
  [
    "serving",
    (all) => serve(path("random"), all),
    { port: 0, backend: "js", maxRows: 9, maxQueue: 8 },
    ["backend", "max-rows"],
  ],
  [
    "predicting",
    predict(table),
    { labels: { 1: "accept" }, stanceColumn: "stance", threads: 1 },
    ["labels", "stance-column", "threads"],
  ],
  ["a list of posts", predict(posts), { textColumn: "body", texts: table }, ["text-column", "texts"]],
  [
    "predictions",
    (all) => evaluate(table, all),
    { predictions: table, threads: 1, dateOrder: "dmy", claim: "Tea" },
    ["claim", "date-order", "threads"],
  ],
  [
    "a table",
    (all) => readPosts(table, all),
    { sheet: "a", delimiter: ",", dateOrder: "dmy" },
    ["date-order", "sheet"],
  ],
  [
    "a workbook",
    (all) => readPosts(workbook, all),
    { sheet: "posts", encoding: "utf-8", delimiter: "," },
    ["delimiter", "encoding"],
  ],
  ["JSON", (all) => readPosts(lines, all), { header: ["text"], encoding: "utf-8", texts: table }, ["header", "texts"]],
  ["preparing", (all) => prepare(table, all), { out: path("a.csv"), seed: 3 }, ["seed"]],
  [
    "searching",
    (all) => search(table, all),
    { claims: [{ text: "bike" }], method: "bm25", top: 1, candidates: 5 },
    ["candidates"],
  ],
  [
    "a report's numbers",
    (all) => report(table, all),
    { title: "A", posts: false, texts: table },
    ["no-posts", "texts", "title"],
  ],
  ["a sample", (all) => drawSample(table, all), { size: 1, out: path("b.csv"), seed: 2, title: "A" }, ["title"]],
  [
    "comparing",
    (all) => compare(posts, all),
    { test: posts, work: path("work"), systems: ["random:ke=transe", "nli"], encoder, seed: 3, dim: 4 },
    ["dim", "ke"],
  ],
])("%s", async (_, call, options, expected) => {
  expect(await unusedBy(call, options)).toEqual(expected);
});

test.each([
  [["train", table, "--system", "random", "--out", path("m")], []],
  [
    ["train", table, "--system", "random", "--out", path("m"), "--ke", "transms"],
    [/--ke is not used, as the random system/],
  ],
  [["predict", table, "--model", path("random"), "--threads", "1"], []],
  [["prepare", table, "--claims", "none.txt", "--claims", file("claims.txt", "Tea\n")], [/--claims takes one value/]],
  [["report", table, "--draw", "1", "--title", "A"], [/--title is not used/]],
  [["report", table, "--csv", path("tables"), "--seed", "2"], [/--seed is not used/]],
])("the command line warns of what was typed, and of no default: %#", (args, expected) => {
  const { status, stderr } = run(args);
  expect(status, stderr).toBe(0);
  expect(stderr.match(/^warning: .*/gm) ?? []).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});
