import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { formatComparison, MARKDOWN } from "../../src/cli/comparison-text.js";
import { openEncoder } from "../../src/encoder/index.js";
import { type CompareOptions, compare, evaluate, InputError, readPosts, train } from "../../src/index.js";
import { parseEntries } from "../../src/model/compare/entries.js";
import { standingsOf } from "../../src/model/compare/standings.js";
import { comparisonChart } from "../../src/report/comparison-chart.js";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const path = scratchPaths();
const [trainPosts, testPosts] = await Promise.all([readPosts(demoFile("train")), readPosts(demoFile("test"))]);
const QUICK = { encoder: tinyModel("bert"), epochs: 1, threads: 1, device: "cpu" } as const;
const SLOW = 120_000;

/** Also gives the runs that were started, and the tunings that had steps to take. */
async function watched(work: string, options: Partial<CompareOptions>, posts = trainPosts) {
  const [started, tunings] = [[] as string[], [] as string[]];
  const result = await compare(posts, {
    ...QUICK,
    systems: "random",
    test: testPosts,
    work: path(work),
    onRun: (message) => message.startsWith("Run") && started.push(message),
    onProgress: ({ task, done }) => task.startsWith("Tuning") && done === 1 && tunings.push(task),
    ...options,
  });
  return { ...result, started, tunings };
}

test("a row is what train and evaluate give, as a mean over seeds, and its predictions are kept", {
  timeout: SLOW,
}, async () => {
  const { systems, runs } = await watched("same", {
    systems: "lacrscore:preset=fast:ke=transe,random",
    seed: 4,
    seeds: 2,
  });
  const model = await train(trainPosts, { ...QUICK, preset: "fast", ke: "transe", seed: 5 });
  const alone = await evaluate(testPosts, { model }).finally(model.close);
  expect(await evaluate(testPosts, { predictions: runs[1].predictions[0] })).toEqual(alone);
  expect(systems[0].seeds[1]).toEqual({ seed: 5, macroF1: alone.macroF1, claimMeanF1: alone.claimMeanF1 });
  const [first, second] = systems[1].seeds.map(({ macroF1 }) => macroF1);
  expect(first).not.toBe(second);
  expect(systems[1].macroF1).toBeCloseTo((first + second) / 2, 12);
  expect(systems[1].deviations?.macroF1).toBeCloseTo(Math.abs(first - second) / Math.SQRT2, 12);
});

test("table3 is each link model with and without chains", () => {
  const rows = parseEntries("table3:dim=4").map(({ own }) => own);
  expect(new Set(rows.map(({ ke, maxChain }) => `${ke} ${maxChain}`)).size).toBe(10);
  expect(rows).toContainEqual({ system: "lacrscore", ke: "tucker", maxChain: 32, dim: 4 });
});

test("such rows tune once and encode once, and leave no model behind", { timeout: SLOW }, async () => {
  const [batches, few] = [new Map<string, number>(), trainPosts.slice(0, 24)];
  const count = (when: string) => batches.set(when, readdirSync(path("rows", "encodings"), { recursive: true }).length);
  const onRun = (message: string) => message.startsWith("Run 2") && count("between");
  const systems = "lacrscore:ke=transe:max-chain=1,lacrscore:ke=rotate:max-chain=32";
  const { tunings } = await watched("rows", { systems, onRun }, few);
  count("after");
  expect([tunings.length, batches.get("after")]).toEqual([1, batches.get("between")]);
  expect(readdirSync(path("rows"), { recursive: true }).filter((file) => /safetensors$/.test(`${file}`))).toEqual([]);
});

test("a run is done again when, and only when, something that shapes it has changed", { timeout: SLOW }, async () => {
  const again = async (options: Partial<CompareOptions>, posts = trainPosts) =>
    (await watched("reuse", options, posts)).started.length;
  cpSync(tinyModel("bert"), path("moved"), { recursive: true });
  expect([await again({}), await again({}), await again({ encoder: path("moved"), threads: 2 })]).toEqual([1, 0, 0]);
  appendFileSync(path("moved", "config.json"), "\n");
  expect(await again({ encoder: path("moved") })).toBe(1);
  expect(await again({ seeds: 3 })).toBe(2);
  expect(await again({}, trainPosts.slice(1))).toBe(1);
  expect(await again({ dev: trainPosts.slice(0, 9) })).toBe(1);
  expect(await again({ test: testPosts.slice(1) })).toBe(1);
  const { runs } = await watched("reuse", { keepModels: true });
  expect(existsSync(join(runs[0].model ?? "", "model.json"))).toBe(true);
});

test("parses must cover the test posts, and count by content, only for the systems that read them", {
  timeout: SLOW,
}, async () => {
  const [few, test, parses] = [
    trainPosts.filter((_, at) => at % 8 === 0),
    testPosts.slice(0, 3),
    path("parses.conllu"),
  ];
  const started = async (parsed: typeof few, relation: string) => {
    const sentences = parsed.map(({ text }) => `# newdoc\n1\t${text}\t_\tX\t_\t_\t0\t${relation}\t_\t_\n\n`);
    writeFileSync(parses, sentences.join(""));
    return (await watched("syntax", { systems: "random,bart-syntax", test, parses }, few)).started.length;
  };
  await expect(started(few, "root")).rejects.toThrow(/^bart-syntax: .*parse/);
  expect([await started([...few, ...test], "root"), await started([...few, ...test], "dep")]).toEqual([2, 1]);
});

test("stored encodings are exact, need no encoder, and are made again where damaged", async () => {
  const [inputs, encodings] = [[{ text: "Bike lanes" }, { text: "Bike lanes", pair: "No" }], path("store")];
  const encode = async (options: object, closeFirst = false) => {
    const encoder = await openEncoder(tinyModel("bert"), options);
    if (closeFirst) await encoder.close();
    return encoder.encode(inputs).finally(encoder.close);
  };
  const fresh = await encode({ encodings });
  expect(await encode({ encodings }, true)).toEqual(fresh);
  const [folder] = readdirSync(encodings);
  for (const file of readdirSync(join(encodings, folder))) writeFileSync(join(encodings, folder, file), "cut");
  expect(await encode({ encodings })).toEqual(fresh);
  expect(await encode({ encodings, output: "first" })).toEqual(await encode({ output: "first" }));
});

test.each<[Partial<CompareOptions>, RegExp]>([
  [{ systems: "random,svm" }, /no system "svm"/],
  [{ systems: "random,random" }, /twice/],
  [{ systems: "random,lacrscore:chain=1" }, /lacrscore:chain=1: .*no setting "chain"/],
  [{ systems: "random,lacrscore:ke=complex" }, /ke: /],
  [{ systems: "random,les-gat" }, /--parses.*--lexicon/],
  [{ systems: "random,random:task=premise" }, /--task/],
  [{ systems: "random,classifier:encoder=../nowhere" }, /no encoder at/],
  [{ test: [demoFile("test"), "nowhere.csv"] }, /nowhere.csv/],
  [{ seeds: 0 }, /seeds/],
])("%j is refused before any run", async (options, message) => {
  const error = await watched("refused", options).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
  expect(existsSync(path("refused"))).toBe(false);
});

test("nli takes the shared encoder only if that is for inference, and runs once for all seeds", {
  timeout: SLOW,
}, async () => {
  const own = await watched("nli", { systems: "nli", seeds: 3 });
  expect(own.runs.map(({ training }) => training.encoder)).toEqual([tinyModel("bert")]);
  const [encoder, warnings] = ["sentence-transformers/all-MiniLM-L6-v2", [] as string[]];
  await expect(watched("nli", { systems: [{ system: "nli", encoder }] })).rejects.toThrow(/not a model for inference/);
  // The refusal of the second entry spares the run of the first.
  const onWarning = (message: string) => warnings.push(message);
  await expect(watched("nli", { systems: "nli,les-gat", encoder, onWarning })).rejects.toThrow(/--parses/);
  expect(warnings).toEqual([expect.stringMatching(/so nli uses \S+DeBERTa/)]);
});

test("premises are compared by their own labels, by the systems that can", async () => {
  const [posts, test] = [trainPosts, testPosts].map((set) =>
    set.map((post, at) => ({ ...post, premise: at % 3 === 0 })),
  );
  const result = await watched("premise", { task: "premise", test }, posts);
  expect(result.systems[0].confusion.premise.premise + result.systems[0].confusion.premise.noPremise).toBe(11);
  expect(formatComparison(result, MARKDOWN)).toContain("| No Premise F1 |");
  await expect(watched("premise", { task: "premise", test, systems: "nli" }, posts)).rejects.toThrow(/only stances/);
});

test("unseen claims stand apart, and their text stays text in Markdown and in the chart", async () => {
  const claim = "a | <b>\n*c*";
  const result = await watched("unseen", { test: testPosts.map((post, at) => (at < 5 ? { ...post, claim } : post)) });
  expect([result.posts, ...result.parts.map(({ claims, posts }) => [claims, posts])]).toEqual([
    33,
    ["seen", 28],
    ["unseen", 5],
  ]);
  expect(formatComparison(result, MARKDOWN)).toContain("| System | a \\| \\<b\\> \\*c\\* |");
  const { document } = parseHTML(comparisonChart(result));
  expect([...document.querySelectorAll("text")].map((text) => text.textContent)).toEqual(
    expect.arrayContaining(["a | <b> *c*", result.parts[1].systems[0].macroF1.toFixed(3)]),
  );
});

test("the test finds a system that is better on every slice, and nothing between equals", () => {
  const verdicts = (system: string, wrongEvery: number) => ({
    system,
    seed: 1,
    judged: Array.from({ length: 600 }, (_, at) => {
      const truth = at % 2 ? ("accept" as const) : ("reject" as const);
      return { claim: "c", truth, predicted: at % wrongEvery === 1 ? ("none" as const) : truth };
    }),
  });
  const { pairs } = standingsOf([verdicts("right", 1), verdicts("same", 1), verdicts("worse", 3)]);
  expect(pairs.map(({ p, holm }) => [p, holm])).toEqual([
    [1, 1],
    [2 ** -19, 3 * 2 ** -19],
    [2 ** -19, 3 * 2 ** -19],
  ]);
});

test("a killed command goes on, two share a work folder at once, and a third only prints", {
  timeout: SLOW,
}, async () => {
  const args = (systems: string, ...more: string[]) => [
    ...[MAIN, "compare", demoFile("train"), "--test", demoFile("test"), "--work", path("shared"), "--systems", systems],
    ...["--preset", "fast", "--encoder", tinyModel("bert"), "--device", "cpu", ...more],
  ];
  const killed = spawn(process.execPath, args("random,lacrscore"));
  killed.stderr.on("data", (text) => `${text}`.includes("Run 2") && killed.kill("SIGKILL"));
  expect(await once(killed, "exit")).toEqual([null, "SIGKILL"]);
  const both = ["lacrscore", "lacrscore:ke=transe"].map((systems) =>
    once(spawn(process.execPath, args(systems)), "exit"),
  );
  expect((await Promise.all(both)).map(([status]) => status)).toEqual([0, 0]);

  const run = (...more: string[]) =>
    spawnSync(process.execPath, args("random,lacrscore,lacrscore:ke=transe", ...more), { encoding: "utf8" });
  const { stdout, stderr } = run("--json", "--out", path("table.md"), "--out", path("chart.svg"));
  expect(stderr).toMatch(/^\S+ has 3 of the 3 runs.\n$/);
  const [{ system, macroF1 }] = JSON.parse(stdout).systems;
  expect(readFileSync(path("table.md"), "utf8")).toContain(`| ${system} | ${macroF1.toFixed(3)} |`);
  expect(readFileSync(path("chart.svg"), "utf8")).toMatch(/^<svg/);
  expect(run("--out", path("table.pdf"))).toMatchObject({ status: 2, stdout: "" });
});
