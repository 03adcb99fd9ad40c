// The layouts that checkpoints on the hub have, made from the tiny models.
import { cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { InputError } from "../../src/base/errors.js";
import { seeded } from "../../src/base/random.js";
import { locateTunable } from "../../src/encoder/hub/locate.js";
import { openEncoder } from "../../src/encoder/index.js";
import { readSafetensors, writeSafetensors } from "../../src/tensor/safetensors.js";
import { randomTensor } from "../../src/tensor/tensor.js";
import { largestGap, scratchPaths, tinyModel } from "./support.js";

const path = scratchPaths();
const INPUTS = [{ text: "Bike lanes save lives.", pair: "More lanes" }, { text: "No." }, { text: "So." }];
const noise = (...dims) => randomTensor(dims, 1, seeded(...dims));
const layer = (name, outputs = 16) => ({ [`${name}.weight`]: noise(outputs, 16), [`${name}.bias`]: noise(outputs) });
const without = (pattern) => (weights) =>
  Object.fromEntries(Object.entries(weights).filter(([name]) => !pattern.test(name)));
let count = 0;

async function changed(kind, change, settings = {}) {
  const folder = path(String(count++));
  await cp(tinyModel(kind), folder, { recursive: true });
  const { weights } = await readSafetensors(`${folder}/model.safetensors`);
  await writeSafetensors(`${folder}/model.safetensors`, { weights: change(weights), metadata: {} });
  const config = JSON.parse(await readFile(`${folder}/config.json`, "utf8"));
  await writeFile(`${folder}/config.json`, JSON.stringify({ ...config, ...settings }));
  return folder;
}

async function vectors(folder, output = "logits") {
  const encoder = await openEncoder(folder, { output, precision: "float32" });
  return (await encoder.encode(INPUTS).finally(encoder.close)).flatMap(({ vector }) => [...vector]);
}

test.each([
  ["roberta", "a pooler after its classifier", (weights) => ({ ...weights, ...layer("roberta.pooler.dense") })],
  ["xlm-roberta", "a pooler before its classifier", (weights) => ({ ...layer("roberta.pooler.dense"), ...weights })],
  ["bert", "a head of pretraining", (weights) => ({ ...weights, ...layer("cls.predictions.transform.dense") })],
  [
    "deberta-v2",
    "a buffer of positions",
    (weights) => ({ ...weights, "deberta.embeddings.position_ids": noise(1, 40) }),
  ],
  [
    "bart",
    "tied copies",
    (weights) => ({ ...weights, "model.decoder.embed_tokens.weight": weights["model.shared.weight"] }),
  ],
])("%s with %s gives the same logits", async (kind, _, change) => {
  expect(await vectors(await changed(kind, change))).toEqual(await vectors(tinyModel(kind)));
});

test("ModernBERT's earlier form of config gives the same logits", async () => {
  const earlier = { layer_types: undefined, rope_parameters: undefined, global_attn_every_n_layers: 2 };
  const logits = await vectors(tinyModel("modernbert"));
  expect(await vectors(await changed("modernbert", (same) => same, earlier))).toEqual(logits);
  const other = await changed("modernbert", (same) => same, { ...earlier, local_rope_theta: 10 });
  expect(largestGap(await vectors(other), logits)).toBeGreaterThan(1e-4);
});

test.each([
  ["two weights for one place", (weights) => ({ ...weights, ...layer("pooler.dense") }), {}, /both bert.pooler.dense/],
  ["a layer that its config leaves out", (same) => same, { num_hidden_layers: 1 }, /no use: "encoder.layer.1/],
  ["a weight of another design", (weights) => ({ ...weights, ...layer("bert.adapter") }), {}, /no use: "adapter/],
  ["a missing bias", without(/1.output.dense.bias/), {}, /lacks encoder.layer.1.output.dense.bias/],
  ["half a classifier", without(/pooler/), {}, /lacks head.hidden/],
  ["a matrix of another size", (weights) => ({ ...weights, ...layer("bert.pooler.dense", 9) }), {}, /does not match/],
  ["a classifier of tokens", (same) => same, { architectures: ["BertForTokenClassification"] }, /no classifier/],
  ["a pooler alone", without(/^classifier/), {}, /no classifier/],
])("a checkpoint with %s is refused", async (_, change, settings, message) => {
  const error = await vectors(await changed("bert", change, settings)).catch((failure) => failure);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toMatch(message);
});

test("an encoder that comes only as ONNX runs frozen, and cannot be tuned", async () => {
  const folder = await changed("roberta", (same) => same);
  await rm(`${folder}/model.safetensors`);
  await mkdir(`${folder}/onnx`);
  await cp(tinyModel("onnx/model.onnx"), `${folder}/onnx/model.onnx`);
  for (const output of ["first", "mean"])
    expect(largestGap(await vectors(folder, output), await vectors(tinyModel("roberta"), output))).toBeLessThan(1e-5);
  await expect(locateTunable(folder)).rejects.toThrow(/--preset fast/);
  await writeFile(`${folder}/onnx/model.onnx`, "not a model");
  await expect(vectors(folder, "mean")).rejects.toThrow(InputError);
});
