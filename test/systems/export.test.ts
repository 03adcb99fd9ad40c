import { existsSync } from "node:fs";
import { cp, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { openEncoder } from "../../src/encoder/index.js";
import { exportModel, InputError, loadNliModel, readPosts, train } from "../../src/index.js";
import { filesOf } from "../../src/model/manifest.js";
import { encoderStore } from "../../src/systems/encoder-store.js";
import { openSafetensors } from "../../src/tensor/safetensors.js";
import { demoFile, largestGap, scratchPaths, TINY_MODELS, tinyModel } from "../encoder/support.js";

const path = scratchPaths();
const posts = (await readPosts(demoFile("train"))).filter((_, at) => at % 3 === 0);
const stored = (name) => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));

async function vectors(folder, output = "logits") {
  const encoder = await openEncoder(folder, { output, precision: "float32" });
  return (await encoder.encode(posts.slice(0, 3)).finally(encoder.close)).flatMap(({ vector }) => [...vector]);
}

function shapesIn(folder) {
  const { tensors, close } = openSafetensors(`${folder}/model.safetensors`);
  close();
  return Object.fromEntries(Object.entries(tensors).map(([name, { dims }]) => [name, dims]));
}

test.each(TINY_MODELS)("a tuned %s is exported under the names that PyTorch saved its base with", async (kind) => {
  const out = path(kind);
  await (await train(posts, { system: "classifier", encoder: tinyModel(kind), epochs: 1, out })).close();
  expect(await exportModel(out, { out: `${out}-out` })).toEqual([`${out}-out`]);
  // Our classifiers have a bias in each layer, and the config says so.
  const added = kind === "modernbert" && { "head.dense.bias": [16] };
  expect(shapesIn(`${out}-out`)).toEqual({ ...shapesIn(tinyModel(kind)), ...added });
  const [ours, base] = await Promise.all(
    [`${out}-out`, tinyModel(kind)].map(async (folder) => JSON.parse(await readFile(`${folder}/config.json`, "utf8"))),
  );
  expect(ours).toMatchObject({ architectures: base.architectures, id2label: { 0: "accept", 1: "reject", 2: "none" } });
  expect(ours.classifier_bias).toBe(kind === "modernbert" ? true : undefined);
  expect(await vectors(`${out}-out`)).toEqual(await vectors(`${out}/encoder-1`));
});

test("adapters are exported added in, and the model keeps their base as it came", async () => {
  const model = stored("format-2/lacrscore");
  expect(await exportModel(model, { out: path("both") })).toEqual([
    path("both", "encoder-2"),
    path("both", "encoder-3"),
  ]);
  const [merged, base] = [await vectors(path("both", "encoder-2")), await vectors(`${model}/base-2`)];
  expect(merged).toEqual(await vectors(`${model}/encoder-2`));
  expect(
    largestGap(await vectors(path("both", "encoder-2"), "first"), await vectors(`${model}/base-2`, "first")),
  ).toBeGreaterThan(1e-3);
  expect(base).toEqual(await vectors(tinyModel("deberta-v2")));
});

test("a model's adapted encoder serves as --encoder, as its export does", async () => {
  process.env.STANCEGRAPH_CACHE = path("cache");
  const rows = [];
  for (const encoder of [stored("format-2/lacrscore/encoder-2"), path("both", "encoder-2")]) {
    const model = await loadNliModel({ encoder });
    rows.push((await model.predict(posts.slice(0, 3)).finally(model.close)).map((row) => row.probabilities));
  }
  expect(rows[0]).toEqual(rows[1]);
  await cp(stored("format-2/lacrscore/encoder-2"), path("alone"), { recursive: true });
  await expect(loadNliModel({ encoder: path("alone") })).rejects.toThrow(/needs the folder base-2 beside it/);
});

test("a base that two views share is kept once", async () => {
  const store = encoderStore(path("shared"));
  await store(tinyModel("deberta-v2"));
  const folder = await store(tinyModel("deberta-v2"), stored("format-2/lacrscore/encoder-2"));
  const weights = (await filesOf(path("shared"))).filter((file) => file.endsWith(".safetensors"));
  expect(weights).toEqual(["encoder-1/model.safetensors", "encoder-2/adapters.safetensors"]);
  expect(await vectors(folder)).toEqual(await vectors(stored("format-2/lacrscore/encoder-2")));
});

test("a model of format 1 is exported too", async () => {
  const model = stored("format-1/dual-view");
  const folders = await exportModel(model, { out: path("old") });
  for (const [at, folder] of folders.entries())
    expect(await vectors(folder, "first")).toEqual(await vectors(`${model}/encoder-${at + 1}`, "first"));
  expect(folders).toHaveLength(2);
});

test("nothing is written over, or into the model, or for a model with no tuned encoder", async () => {
  await mkdir(path("used"));
  await writeFile(path("used", "notes.txt"), "mine");
  await cp(stored("format-2/classifier"), path("model"), { recursive: true });
  for (const out of [path("used"), path("used", "notes.txt"), path("model"), path("model", "inside")])
    await expect(exportModel(path("model"), { out })).rejects.toThrow(InputError);
  expect(await readdir(path("used"))).toEqual(["notes.txt"]);
  await expect(exportModel(stored("format-2/nli"), { out: path("none") })).rejects.toThrow(/no tuned encoder/);
  expect(existsSync(path("none"))).toBe(false);
});
