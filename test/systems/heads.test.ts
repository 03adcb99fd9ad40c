// What is each tuned system's own, on made-up vectors in place of an encoder's.

import { describe, expect, test } from "vitest";
import { mean } from "../../src/base/lists.js";
import { seeded } from "../../src/base/random.js";
import { loadTokenizer } from "../../src/encoder/tokenizers/index.js";
import { softmax } from "../../src/evaluation/calibration.js";
import type { Word } from "../../src/language/conllu.js";
import { openWordNet } from "../../src/language/wordnet.js";
import { bartSyntaxHead, rankTags, tagRanks } from "../../src/systems/tuned/bart-syntax.js";
import { dualViewHead } from "../../src/systems/tuned/dual-view.js";
import { type Head, openHead } from "../../src/systems/tuned/head.js";
import { lesGatHead } from "../../src/systems/tuned/les-gat.js";
import { type Example, headObjective } from "../../src/systems/tuned/objective.js";
import { GRAPHS, type WordGraphs, wordGraphs } from "../../src/systems/tuned/word-graphs.js";
import { applyDense, dot, randomTensor, stack } from "../../src/tensor/tensor.js";
import { largestGap, TINY_MODELS, tinyModel } from "../encoder/support.js";
import { differentiate } from "../tensor/support.js";

const WIDTH = 6;
const config = { model_type: "bert", hidden_size: WIDTH } as never;
const vector = (name: string | number, tokens = 1) => randomTensor([tokens * WIDTH], 1, seeded(name)).data;
const example = <F>(features: F, truth = 0, text = ""): Example<F> => ({ input: { text }, features, truth });

function objectiveOf<F>(head: Head<F>, train: Example<F>[] = []) {
  return headObjective(head, { config, classifier: {} }, { task: "stance", train, dev: [], seed: 1, epochs: 3 });
}

async function logitsOf<F>(head: Head<F>, vectors: Float32Array[], features?: F): Promise<number[]> {
  const trained = await openHead(head, objectiveOf(head).head, config, "stance");
  const copies = vectors.map((one) => [one]);
  return (await trained.logits(copies, [example(features as F)]).finally(trained.close))[0];
}

/** One training step on all the examples, whose texts are their places in `vectors`. */
async function step<F>(head: Head<F>, examples: Example<F>[], vectors: Float32Array[], epoch = 0) {
  const objective = objectiveOf(head, examples);
  const [{ inputs, loss }] = objective.batches(epoch);
  const longest = Math.max(...vectors.map(({ length }) => length));
  const { data } = stack(
    inputs.map(({ text }) => vectors[Number(text)]),
    longest,
  );
  const dims = head.output === "tokens" ? [inputs.length, longest / WIDTH, WIDTH] : [inputs.length, WIDTH];
  const x = { data, dims };
  return differentiate({ ...objective.head, x }, (pass) => loss([pass.weight(x)]));
}

const entropy = (logits: ArrayLike<number>, truth: number): number => -Math.log(softmax(Array.from(logits))[truth]);

test("dual-view mixes its two views by the paper's gate", async () => {
  const [u, v, { head }] = [vector("u"), vector("v"), objectiveOf(dualViewHead)];
  const alpha = applyDense(Float32Array.of(...u, ...v), head, "head.gate").map((x) => 1 / (1 + Math.exp(-x)));
  const fused = alpha.map((share, at) => share * u[at] + (1 - share) * v[at]);
  const hidden = applyDense(fused, head, "head.hidden").map((x) => Math.max(0, x));
  expect(largestGap(await logitsOf(dualViewHead, [u, v]), applyDense(hidden, head, "head.output"))).toBeLessThan(1e-5);
});

describe("bart-syntax", () => {
  const tagged = (...tags: string[]) => tags.map((relation) => ({ relation }) as Word);
  const truths = [0, 0, 0, 1, 1, 2];
  const vectors = truths.map((_, at) => vector(at));
  const examples = (labels: number[]) => labels.map((truth, at) => example([], truth, String(at)));
  const stepWith = (loss, labels = truths, epoch = 0) =>
    step({ ...bartSyntaxHead({ loss }), start: undefined }, examples(labels), vectors, epoch);

  test("ranks tags as in the paper's example, and a new one last", () => {
    const ranked = rankTags([tagged("amod", "aux", "nsubj"), tagged("nsubj", "aux", "aux")]);
    expect(tagRanks(ranked, tagged("aux", "nsubj", "amod", "new"))).toEqual([1 / 4, 2 / 4, 3 / 4, 1]);
  });

  test("each strategy's loss is as worked out post by post", async () => {
    const { head } = objectiveOf(bartSyntaxHead({ loss: "mixed" }));
    const hidden = vectors.map((one) => applyDense(stack([one], WIDTH + 128).data, head, "head.hidden").map(Math.tanh));
    const cosine = (a: Float32Array, b: Float32Array) => dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
    const crossEntropy = mean(hidden.map((one, at) => entropy(applyDense(one, head, "head.output"), truths[at])));
    const contrastive = mean(
      hidden.map((one, at) => {
        const likeness = hidden.map((other, place) => (place === at ? -Infinity : cosine(one, other) / 0.3));
        const alike = [...truths.keys()].filter((place) => place !== at && truths[place] === truths[at]);
        return mean(alike.map((place) => entropy(likeness, place)));
      }),
    );
    expect((await stepWith("mixed")).loss).toBeCloseTo(0.3 * contrastive + 0.7 * crossEntropy, 4);
    expect((await stepWith("contrastive", truths, 2)).loss).toBeCloseTo(contrastive + crossEntropy, 4);
    expect((await stepWith("contrastive-first")).loss).toBeCloseTo(contrastive + crossEntropy, 4);
    expect((await stepWith("contrastive-first", truths, 1)).loss).toBeCloseTo(crossEntropy, 4);
  });

  test("under the contrastive loss alone, the labels' names reach the probe and not the encoder", async () => {
    const renamed = truths.map((truth) => 2 - truth);
    const gaps = async (loss: string): Promise<number[]> => {
      const [a, b] = [await stepWith(loss), await stepWith(loss, renamed)];
      expect(a.gradients.x.data.some((slope) => slope !== 0)).toBe(true);
      return ["x", "head.output.weight"].map((name) => largestGap(a.gradients[name].data, b.gradients[name].data));
    };
    expect((await gaps("contrastive")).map((gap) => gap > 1e-6)).toEqual([false, true]);
    expect((await gaps("mixed")).map((gap) => gap > 1e-6)).toEqual([true, true]);
  });
});

describe("les-gat", () => {
  const graphs = (tokens: number, links: Partial<WordGraphs["links"]> = {}): WordGraphs => ({
    tokens,
    spans: [
      [1, 2],
      [2, 4],
    ],
    links: { lexical: [], emotion: [], semantic: [], ...links },
  });

  test("a link in each graph has an effect of its own", async () => {
    const linked = [graphs(5), ...GRAPHS.map((name) => graphs(5, { [name]: [[0, 1]] }))];
    const all = await Promise.all(linked.map((features) => logitsOf(lesGatHead, [vector("x", 5)], features)));
    for (const [at, one] of all.entries()) {
      for (const other of all.slice(0, at)) expect(largestGap(one, other)).toBeGreaterThan(1e-4);
    }
  });

  test("a padded batch in training gives what its posts give alone", async () => {
    const features = [graphs(5, { lexical: [[0, 1]] }), graphs(9, { emotion: [[1, 0]] })];
    const vectors = features.map(({ tokens }, at) => vector(at, tokens));
    const alone = await Promise.all(features.map((one, at) => logitsOf(lesGatHead, [vectors[at]], one)));
    const { loss } = await step(
      lesGatHead,
      features.map((one, at) => example(one, at, String(at))),
      vectors,
    );
    expect(loss).toBeCloseTo(mean(alone.map(entropy)), 5);
  });

  const words = [
    ["Doctors", "doctor", "NOUN", 1],
    ["feared", "fear", "VERB", -1],
    ["the", "the", "DET", 4],
    ["safe", "safe", "ADJ", 4],
    ["physician", "physician", "NOUN", 1],
    ["DANGEROUS", "dangerous", "ADJ", 4],
  ].map(([form, lemma, pos, head]) => ({ form, lemma, pos, head, relation: "dep" }) as Word);
  const lexicon = new Map(Object.entries({ fear: ["fear"], dangerous: ["anger", "fear"], safe: ["trust"] }));
  const read = async (kind: string, limit: number) => {
    const tokenize = await loadTokenizer(tinyModel(kind), limit);
    const reading = wordGraphs({ text: "", pair: "tea" }, words, { tokenize, lexicon, wordNet: await openWordNet() });
    return { ...reading, tokenize };
  };

  test("links words by arcs, shared emotions, and WordNet's synonyms and opposites", async () => {
    const { links } = (await read("bert", 128)).features;
    expect(GRAPHS.map((name) => links[name].join(" "))).toEqual(["0,1 2,4 3,4 4,1 5,4", "5,1", "4,0 5,3"]);
  });

  test.each(TINY_MODELS)("finds each word's tokens with %s's tokenizer, and none past a cut", async (kind) => {
    const { features, tokenize } = await read(kind, 128);
    const upTo = (count: number) =>
      words
        .slice(0, count)
        .map(({ form }) => form)
        .join(" ");
    const ends = words.map((_, at) => tokenize({ text: upTo(at + 1) }).ids.length - 1);
    expect(features.spans).toEqual(ends.map((end, at) => [ends[at - 1] ?? 1, end]));

    const { features: cut } = await read(kind, features.tokens - (ends[5] - ends[3]) + 1);
    expect(cut.spans.at(-1)?.[0]).toBeLessThanOrEqual(ends[3] + 1);
    expect(cut.spans.at(-1)?.[1]).toBe(ends[3] + 1);
    expect(Math.max(...Object.values(cut.links).flat(2))).toBeLessThan(cut.spans.length);
  });
});
