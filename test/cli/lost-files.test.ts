// No output may be, or lie inside, anything that the run reads.
import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import {
  compare,
  drawSample,
  loadModel,
  loadNliModel,
  predictOnCluster,
  prepare,
  report,
  train,
} from "../../src/index.js";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const path = scratchPaths();
const [posts, folder, encoder] = [path("posts.csv"), path("model"), path("encoder")];
cpSync(demoFile("test"), posts);
cpSync(tinyModel("bert"), encoder, { recursive: true });
// An encoder as the hub's own cache keeps it: a link to a file elsewhere.
renameSync(path("encoder", "config.json"), path("blob.json"));
symlinkSync(path("blob.json"), path("encoder", "config.json"));
mkdirSync(path("deep", "er"), { recursive: true });
symlinkSync(path("deep", "er"), path("down"));
symlinkSync(folder, path("alias"));
for (const name of ["claims.csv", "parses.json", "lexicon.json"]) writeFileSync(path(name), "claim\nTea\n");
await (await train(posts, { system: "nli", encoder, out: folder })).close();
const model = await loadModel(folder, { parses: path("parses.json") });
const nli = await loadNliModel({ encoder });
afterAll(() => Promise.all([model.close(), nli.close()]));

/** Not normalised, as `path` would. */
const raw = (name) => `${path()}/${name}`;
const contents = () =>
  readdirSync(path(), { recursive: true, withFileTypes: true }).map((entry) => {
    const at = `${entry.parentPath}/${entry.name}`;
    return [at, entry.isFile() && readFileSync(at, "latin1")];
  });
const REFUSED = /is an input too|which this run|inside it would be lost/;

test("no way round, by links, dots or missing folders, leads to an input", async () => {
  const before = contents();
  const detour = fc.constantFrom(
    "missing/..",
    "a/b/../..",
    "down/../..",
    "deep/er/../..",
    "alias/..",
    ".",
    "x/../down/../..",
  );
  const property = fc.asyncProperty(fc.array(detour, { maxLength: 3 }), async (detours) => {
    const by = (name) => raw([...detours, name].join("/"));
    await expect(prepare(posts, { out: by("posts.csv") })).rejects.toThrow(REFUSED);
    await expect(model.predictToFile(posts, by("alias/model.json"))).rejects.toThrow(REFUSED);
    await expect(model.save(by("deep"))).rejects.toThrow(/is not a model/);
    await expect(drawSample(posts, { size: 1, out: by("claims.csv") })).rejects.toThrow(/may hold your labels/);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
  expect(contents()).toEqual(before);
});

test.each([
  ["a new file in the model", () => model.predictToFile(posts, path("model", "new", "rows.csv"))],
  ["the parses", () => model.predictToFile(posts, path("parses.json"))],
  ["the claims", () => model.predictToFile(posts, path("claims.csv"), { claims: path("claims.csv") })],
  ["the classifier of emotions", () => model.predictToFile(posts, path("encoder", "a.csv"), { emotion: encoder })],
  ["the inference model", () => nli.predictToFile(posts, path("encoder", "tokenizer.json"))],
  ["what an encoder links to", () => nli.predictToFile(posts, path("blob.json"))],
  ["a copy inside the model", () => model.save(path("model", "encoder", "copy"))],
  [
    "a model over its own encoder",
    () => train(posts, { system: "nli", encoder: path("model", "encoder"), out: folder }),
  ],
  ["a model inside its encoder", () => train(posts, { encoder, out: path("encoder", "model") })],
  ["checkpoints inside the model", () => train(posts, { encoder, out: folder, checkpoints: path("model", "kept") })],
  ["encodings inside the model", () => loadModel(folder, { encodings: path("model", "kept") })],
  ["compare's work", () => compare(posts, { test: posts, systems: [{ encoder }], work: path("encoder", "work") })],
  ["shards", () => predictOnCluster(posts, path("a.csv"), { model: folder, shared: folder, redis: "no address" })],
  ["a report's table", () => report(posts, { csv: path(), truth: path("report-claims.csv") })],
])("%s is refused", async (_, call) => {
  const before = contents();
  await expect(call()).rejects.toThrow(REFUSED);
  expect(contents()).toEqual(before);
});

test.each([
  ["predict", "--model", folder, "--out", path("model", "model.json")],
  ["search", "--claim", "Tea", "--encoder", encoder, "--out", path("encoder", "tokenizer.json")],
  ["compare", "--test", posts, "--systems", `les-gat:lexicon=${path("lexicon.json")}`, "--out", path("lexicon.json")],
  ["prepare"],
])("the command %s refuses", (command, ...args) => {
  const before = contents();
  const stdio = ["ignore", command === "prepare" ? openSync(posts, "a") : "pipe", "pipe"];
  const { status, stderr } = spawnSync(process.execPath, [MAIN, command, posts, ...args], { stdio, encoding: "utf8" });
  expect([status, stderr]).toEqual([2, expect.stringMatching(REFUSED)]);
  expect(contents()).toEqual(before);
});

test("an output beside the inputs is written where its path leads, and a model can be saved to its own folder", async () => {
  expect(await model.predictToFile(posts, raw("missing/../down/../rows.csv"))).toBe(33);
  expect([path("deep", "rows.csv"), path("missing")].map(existsSync)).toEqual([true, false]);
  await model.save(path("alias"));
  expect(await model.predict(posts)).toHaveLength(33);
});
