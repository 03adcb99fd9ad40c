import { expect, test } from "vitest";
import { seeded } from "../../src/base/random.js";
import { layersOf } from "../../src/encoder/running/layers.js";
import { loadNetwork } from "../../src/encoder/running/load.js";
import { outputOf } from "../../src/encoder/running/outputs.js";
import { loadTokenizer } from "../../src/encoder/tokenizers/index.js";
import { startingWeights } from "../../src/encoder/tuning/learner.js";
import { readPosts } from "../../src/posts/index.js";
import { stanceObjective } from "../../src/systems/tuned/classifier.js";
import { jsBackend } from "../../src/tensor/backends/js.js";
import { add, matmul, transpose } from "../../src/tensor/ops/index.js";
import { randomTensor, underPrefix } from "../../src/tensor/tensor.js";
import { compute, differentiate, everyBackend, relativeError } from "../tensor/support.js";
import { demoFile, TINY_MODELS, tinyModel, weightsOf, withStored } from "./support.js";

const BACKENDS = await everyBackend();
const examples = (await readPosts(demoFile("train"))).map(({ text, claim }, at) => ({
  input: { text, pair: claim },
  truth: at % 3,
}));

/** Adapters that are well into training, and one step with any weights that learn. */
async function setUp(stored, frozenShare) {
  const random = seeded("adapters");
  const adapters = underPrefix("copy1.", await startingWeights(stored, { adapters: true, frozenShare, seed: 1 }));
  for (const name of Object.keys(adapters).filter((one) => one.endsWith(".up")))
    adapters[name] = randomTensor(adapters[name].dims, 0.1, random);
  const objective = stanceObjective({ config: { ...stored.config, id2label: {} }, classifier: {} }, examples, [], 1);
  const [{ inputs, loss }] = objective.batches(0);
  const sequences = inputs.map(await loadTokenizer(stored.base, 40));
  async function step(learning, backend = jsBackend) {
    const network = await loadNetwork(stored, { backend, maxTokens: 40, learning });
    const lossOf = (pass) => loss([outputOf(layersOf(network, pass, sequences), { output: "first" })]);
    return differentiate({ ...learning, ...objective.head }, lossOf, backend);
  }
  return { adapters, step };
}

const CASES = TINY_MODELS.flatMap((kind) => [0, 0.5].map((frozenShare) => [kind, frozenShare]));

test.each(CASES)(
  "the gradients of %s's adapters, with %d frozen, are the reference's on every back end",
  (kind, share) =>
    withStored(tinyModel(kind), async (stored) => {
      const { adapters, step } = await setUp(stored, share);
      const exact = await step(adapters);
      expect(Object.keys(exact.gradients)).toEqual(expect.arrayContaining(Object.keys(adapters)));
      for (const [title, backend] of BACKENDS.slice(1)) {
        if (backend.onlyPacks && share > 0) continue;
        const tolerance = { int8: 0.1, float16: 0.01, float32: 1e-4 }[backend.precision];
        const { loss, gradients } = await step(adapters, backend);
        expect(Math.abs(loss - exact.loss), title).toBeLessThan(tolerance / 10);
        for (const [name, { data }] of Object.entries(exact.gradients))
          expect(relativeError(gradients[name].data, data), `${title}: ${name}`).toBeLessThan(tolerance);
      }
    }),
);

test.each(TINY_MODELS)("%s's adapters give the loss, and the gradients, of the matrices that they add up to", (kind) =>
  withStored(tinyModel(kind), async (stored) => {
    const { adapters, step } = await setUp(stored, 0);
    const weights = await weightsOf(tinyModel(kind));
    const layers = Object.keys(adapters).flatMap((name) => (name.endsWith(".up") ? name.slice(0, -3) : []));
    const merged = {};
    for (const layer of layers) {
      const [up, down, matrix] = [adapters[`${layer}.up`], adapters[`${layer}.down`], weights[`${layer}.weight`]];
      merged[`${layer}.weight`] = await compute((pass) =>
        add(matmul(pass.input(up), pass.input(down)), pass.input(matrix)),
      );
    }
    const [apart, whole] = [await step(adapters), await step(merged)];
    expect(whole.loss).toBeCloseTo(apart.loss, 5);
    expect((await step({})).loss).not.toBeCloseTo(apart.loss, 4);
    for (const layer of layers) {
      const { data } = await compute((pass) =>
        matmul(pass.input(whole.gradients[`${layer}.weight`]), transpose(pass.input(adapters[`${layer}.down`]))),
      );
      expect(relativeError(apart.gradients[`${layer}.up`].data, data), layer).toBeLessThan(1e-4);
    }
  }),
);
