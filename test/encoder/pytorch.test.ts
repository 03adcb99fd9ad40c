import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openEncoder } from "../../src/encoder/index.js";
import { batching, networkRunner } from "../../src/encoder/running/batching.js";
import { layersOf } from "../../src/encoder/running/layers.js";
import { loadNetwork } from "../../src/encoder/running/load.js";
import { outputOf } from "../../src/encoder/running/outputs.js";
import { loadTokenizer } from "../../src/encoder/tokenizers/index.js";
import { standardName } from "../../src/encoder/weights/names.js";
import { NLI_ENCODER } from "../../src/systems/nli/labels.js";
import { crossEntropy } from "../../src/tensor/ops/index.js";
import { readSafetensors } from "../../src/tensor/safetensors.js";
import { zeros } from "../../src/tensor/tensor.js";
import { differentiate, everyBackend } from "../tensor/support.js";
import { largestGap, TINY_MODELS, tinyModel, weightsOf, withStored } from "./support.js";

const BACKENDS = await everyBackend();
/**
 * About a third over what rounding costs each model on the least exact back end. DeBERTa's logits would be off by
 * 0.057 without its distances.
 */
const INT8_TOLERANCES = {
  bert: 0.017,
  roberta: 0.035,
  "xlm-roberta": 0.03,
  "deberta-v2": 0.008,
  modernbert: 0.09,
  bart: 0.039,
};
const logitsOf = (encoded) => encoded.flatMap(({ vector }) => [...vector]);

describe.each(TINY_MODELS)("a tiny %s gives what PyTorch gives", async (kind) => {
  const folder = tinyModel(kind);
  const { weights: expectedGradients, metadata } = await readSafetensors(join(folder, "gradients.safetensors"));
  const expected = JSON.parse(metadata.expected);
  const tokenize = await loadTokenizer(folder, 40);

  test("tokens and logits, with pairs, an empty text and texts that are too long", async () => {
    const encoder = await openEncoder(folder, { output: "logits", precision: "float32" });
    const encoded = await encoder.encode(expected.inputs).finally(encoder.close);
    expect(encoded.map(({ ids }) => ids)).toEqual(expected.ids);
    expect(largestGap(logitsOf(encoded), expected.logits.flat())).toBeLessThan(1e-5);
  });

  test.each(BACKENDS)("logits on %s", (_, backend) =>
    withStored(folder, async (stored) => {
      const runner = networkRunner(await loadNetwork(stored, { backend, maxTokens: 40 }), backend, {
        output: "logits",
      });
      const logits = logitsOf(await batching(runner, tokenize)(expected.inputs));
      expect(largestGap(logits, expected.logits.flat())).toBeLessThan(
        { int8: INT8_TOLERANCES[kind], float16: INT8_TOLERANCES[kind] / 5, float32: 1e-5 }[backend.precision],
      );
    }),
  );

  test.each(BACKENDS.filter(([, { precision }]) => precision === "float32"))("every gradient on %s", (_, backend) =>
    withStored(folder, async (stored) => {
      const learning = await weightsOf(folder);
      const network = await loadNetwork(stored, { backend, maxTokens: 40, learning });
      const targets = zeros(expected.targets.length, 3);
      for (const [at, target] of expected.targets.entries())
        targets.data[at * 3 + target] = 1 / expected.targets.length;
      const lossOf = (pass) => {
        const logits = outputOf(layersOf(network, pass, expected.inputs.map(tokenize)), { output: "logits" });
        return crossEntropy(logits, pass.input(targets));
      };
      const { loss, gradients } = await differentiate(learning, lossOf, backend);

      expect(loss).toBeCloseTo(expected.loss, 5);
      const ours = (name) => standardName(stored.config, name);
      expect(Object.keys(gradients).sort()).toEqual(Object.keys(expectedGradients).map(ours).sort());
      for (const [name, { data }] of Object.entries(expectedGradients))
        expect(largestGap(gradients[ours(name)].data, data), name).toBeLessThan(1e-5);
    }),
  );
});

test.each([
  ["float32", 1e-3],
  ["int8", 0.3],
])("the real DeBERTa gives PyTorch's tokens and logits in %s", async (precision, tolerance) => {
  const expected = JSON.parse(await readFile(tinyModel("real-deberta.json"), "utf8"));
  const encoder = await openEncoder(NLI_ENCODER, { output: "logits", precision });
  const encoded = await encoder.encode(expected.inputs).finally(encoder.close);
  expect(encoded.map(({ ids }) => ids)).toEqual(expected.ids);
  expect(largestGap(logitsOf(encoded), expected.logits.flat())).toBeLessThan(tolerance);
});
