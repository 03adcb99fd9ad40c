import { expect, test } from "vitest";
import { seeded } from "../../src/base/random.js";
import { floatLearner, int8Learner } from "../../src/encoder/learner.js";
import { loadTokenizer } from "../../src/encoder/tokenizer.js";
import { loadTransformer, tokenLimit, weightNames } from "../../src/encoder/transformer.js";
import { adapted, newAdapters } from "../../src/encoder/tuning/adapters.js";
import { readPosts } from "../../src/posts/index.js";
import { stanceObjective } from "../../src/systems/tuned/classifier.js";
import { dot, randomTensor, withPrefix } from "../../src/tensor/tensor.js";
import { hasWebGpu } from "../engine/helpers.js";
import { demoFile, TINY_MODELS, tinyModel } from "./support.js";

const PREFIX = "copy1.";
const examples = (await readPosts(demoFile("train"))).map(({ text, claim }, at) => ({
  input: { text, pair: claim },
  truth: at % 3,
}));

/** A tiny model with adapters that are well into training, from the layer whose name matches `lowest`. */
async function lesson(kind, lowest) {
  const loaded = await loadTransformer(tinyModel(kind));
  const base = { ...loaded, config: { ...loaded.config, hidden_dropout_prob: 0, attention_probs_dropout_prob: 0 } };
  const [names, random] = [weightNames(base.config), seeded(kind)];
  const upper = names.slice(names.findIndex((name) => lowest.test(name))).map((name) => [name, base.weights[name]]);
  const adapters = newAdapters(Object.fromEntries(upper), random);
  for (const name of Object.keys(adapters).filter((one) => one.endsWith(".up")))
    adapters[name] = randomTensor(adapters[name].dims, 0.1, random);
  const maxTokens = tokenLimit(base.config);
  const [objective, tokenize] = [
    stanceObjective(base, examples, [], 1),
    await loadTokenizer(tinyModel(kind), maxTokens),
  ];

  async function steps(open, own, machine = {}) {
    const learner = await open(base, {
      weights: { ...withPrefix(PREFIX, { ...base.weights, ...own }), ...objective.head },
      learns: (name) => name in objective.head || name.slice(PREFIX.length) in own,
      ...{ prefixes: [PREFIX], loss: objective.loss, output: "first", maxTokens, threads: 1, ...machine },
    });
    const results = [];
    // Later batches work in the memory of earlier ones.
    for (const { inputs, feeds } of objective.batches(0).slice(0, 3)) {
      const { loss, gradients } = await learner.run(inputs.map(tokenize), feeds, random);
      results.push({
        loss,
        gradients: Object.fromEntries(gradients.map(({ parameter, data }) => [parameter, data.slice()])),
      });
    }
    await learner.close();
    return results;
  }
  return { base, adapters, steps };
}

const CASES = TINY_MODELS.flatMap((kind) => [/\.layers?\.0\./, /\.layers?\.1\./].map((lowest) => [kind, lowest]));

function expectWithin(share, ours, exact) {
  for (const [at, { loss, gradients }] of exact.entries()) {
    expect(Math.abs(ours[at].loss - loss)).toBeLessThan(share / 3);
    expect(Object.keys(ours[at].gradients).sort()).toEqual(Object.keys(gradients).sort());
    for (const [name, data] of Object.entries(gradients)) {
      const gap = data.map((value, i) => value - ours[at].gradients[name][i]);
      expect(Math.sqrt(dot(gap, gap) / dot(data, data)), name).toBeLessThan(share);
    }
  }
}

test.each(CASES)("the int8 gradients of %s from %s up are the float graph's, to within rounding", async (...given) => {
  const { adapters, steps } = await lesson(...given);
  const ours = await steps(int8Learner, adapters);
  expectWithin(0.15, ours, await steps(floatLearner, adapters));
  expect(await steps(int8Learner, adapters, { threads: 3 })).toEqual(ours);
});

test.runIf(hasWebGpu)("a GPU, which keeps the matrices, gives the CPU's gradients", async () => {
  const { adapters, steps } = await lesson("deberta-v2", /\.layer\.1\./);
  expectWithin(2e-3, await steps(floatLearner, adapters, { device: "gpu" }), await steps(floatLearner, adapters));
});

test.each(TINY_MODELS)("%s gives the same loss once its adapters are added in", async (kind) => {
  const { base, adapters, steps } = await lesson(kind, /./);
  const losses = async (own) => (await steps(floatLearner, own))[0].loss;
  const [apart, merged] = [await losses(adapters), await losses(adapted({ ...base.weights, ...adapters }))];
  expect(merged).toBeCloseTo(apart, 4);
  expect(await losses({})).not.toBeCloseTo(apart, 4);
});
