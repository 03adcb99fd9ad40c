import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { seeded } from "../../src/base/random.js";
import { CLASSIFIER } from "../../src/encoder/architectures/architecture.js";
import { architectureOf } from "../../src/encoder/architectures/index.js";
import { openEncoder } from "../../src/encoder/index.js";
import { packBatch } from "../../src/encoder/packing.js";
import { loadTokenizer } from "../../src/encoder/tokenizer.js";
import { classifierActivation, trainable } from "../../src/encoder/training.js";
import { loadTransformer } from "../../src/encoder/transformer.js";
import type { EncoderInput } from "../../src/encoder/types.js";
import { differentiate } from "../../src/tensor/differentiate.js";
import { Graph } from "../../src/tensor/graph.js";
import { crossEntropy, dense } from "../../src/tensor/layers.js";
import type { Device } from "../../src/tensor/runtime.js";
import { readSafetensors } from "../../src/tensor/safetensors.js";
import { zeros } from "../../src/tensor/tensor.js";
import { hasWebGpu } from "../engine/helpers.js";
import { denseGradients } from "../tensor/support.js";
import { largestGap, TINY_MODELS, tinyModel } from "./support.js";

interface Expected {
  inputs: EncoderInput[];
  targets: number[];
  ids: number[][];
  logits: number[][];
  loss: number;
}

const CASES: [string, Device][] = TINY_MODELS.map((kind) => [kind, "cpu"]);
if (hasWebGpu) CASES.push(["roberta", "gpu"], ["deberta-v2", "gpu"], ["bart", "gpu"]);

describe.each(CASES)("a tiny %s on the %s gives what PyTorch gives", async (kind, device) => {
  const folder = tinyModel(kind);
  const { weights: expectedGradients, metadata } = await readSafetensors(join(folder, "gradients.safetensors"));
  const expected: Expected = JSON.parse(metadata.expected);

  test("tokens and logits, with pairs, an empty text and texts that are too long", async () => {
    const encoder = await openEncoder(folder, { output: "logits", precision: "float32", device });
    const encoded = await encoder.encode(expected.inputs).finally(encoder.close);
    expect(encoded.map(({ ids }) => ids)).toEqual(expected.ids);
    expect(
      largestGap(
        encoded.flatMap(({ vector }) => [...vector]),
        expected.logits.flat(),
      ),
    ).toBeLessThan(1e-5);
  });

  test.runIf(device === "cpu")("nearly those logits in int8", async () => {
    const encoder = await openEncoder(folder, { output: "logits" });
    const logits = (await encoder.encode(expected.inputs).finally(encoder.close)).flatMap(({ vector }) => [...vector]);
    expect(encoder.precision).toBe("int8");
    expect(largestGap(logits, expected.logits.flat())).toBeLessThan(0.04);
  });

  test("the loss and every gradient of a packed batch", async () => {
    const { config, weights } = await loadTransformer(folder);
    const { standardName } = architectureOf(config);
    const noDropout = { ...config, hidden_dropout_prob: 0, attention_probs_dropout_prob: 0 };
    const targets = zeros(expected.targets.length, 3);
    for (const [at, target] of expected.targets.entries()) targets.data[at * 3 + target] = 1 / expected.targets.length;
    const graph = new Graph();
    const [vectors] = trainable(graph, { config: noDropout, weights }, "first");
    const hidden = classifierActivation(config)(dense(vectors, weights, CLASSIFIER.dense));
    const model = await differentiate(
      crossEntropy(dense(hidden, weights, CLASSIFIER.output), graph.constant(targets)),
      { device },
    );
    const batch = packBatch(config, expected.inputs.map(await loadTokenizer(folder, 40)), seeded(1));
    const { loss, gradients } = await model.run(weights, batch).finally(model.close);

    expect(loss).toBeCloseTo(expected.loss, 5);
    const found = denseGradients(weights, gradients);
    expect(Object.keys(found).sort()).toEqual(Object.keys(expectedGradients).map(standardName).sort());
    for (const [name, { data }] of Object.entries(expectedGradients)) {
      expect(largestGap(found[standardName(name)].data, data), name).toBeLessThan(1e-5);
    }
  });
});
