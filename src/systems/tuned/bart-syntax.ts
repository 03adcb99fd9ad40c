// BART + syntax: the encoder's vector and the post's dependency tags go into a classifier, under a contrastive loss.

import { groupBy } from "../../base/lists.js";
import { HEAD } from "../../encoder/types.js";
import { LABELS } from "../../evaluation/tasks.js";
import type { Word } from "../../language/conllu.js";
import {
  add,
  concat,
  crossEntropy,
  detach,
  MASKED,
  matmul,
  scale,
  tanh,
  toUnit,
  transpose,
  widthOf,
} from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import { rowOf, type Weights, zeros } from "../../tensor/tensor.js";
import type { Settings } from "../settings.js";
import type { Head, HeadLayers } from "./head.js";
import { tunedSystem } from "./system.js";

const WORDS = 128;
const TEMPERATURE = 0.3;
const CONTRASTIVE_FIRST_SHARE = 1 / 3;

/**
 * The weights of the two losses. Where the last layer is a probe, it learns to read the vectors, and only the
 * contrastive loss shapes them.
 */
const MIXES = {
  contrastive: { contrastive: 1, entropy: 1, isProbe: true },
  entropy: { contrastive: 0, entropy: 1, isProbe: false },
  mixed: { contrastive: 0.3, entropy: 0.7, isProbe: false },
};

function mixAt(loss: Settings["loss"], progress: number): (typeof MIXES)["mixed"] {
  const stage = progress < CONTRASTIVE_FIRST_SHARE ? "contrastive" : "entropy";
  return MIXES[loss === "contrastive-first" ? stage : loss];
}

/** The dependency tags, commonest first. */
export function rankTags(parses: readonly Word[][]): string[] {
  const counts = [...groupBy(parses.flat(), ({ relation }) => relation)];
  return counts.sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || (a < b ? -1 : 1)).map(([tag]) => tag);
}

/** Each word's tag as its rank from 1. Ranks are scaled to end at 1, a new tag's, or they would drown the vector. */
export function tagRanks(ranked: readonly string[], words: readonly Word[]): number[] {
  const last = ranked.length + 1;
  return words.slice(0, WORDS).map(({ relation }) => (ranked.indexOf(relation) + 1 || last) / last);
}

/** Khosla et al.'s supervised contrastive loss: each post should pick the others of its label out of the batch. */
function contrastiveLoss(vectors: Value, truths: readonly number[]): Value {
  const count = truths.length;
  const itself = zeros(count, count);
  const alike = zeros(count, count);
  for (const [at, truth] of truths.entries()) {
    itself.data[at * count + at] = MASKED;
    const others = [...truths.keys()].filter((other) => other !== at && truths[other] === truth);
    for (const other of others) alike.data[at * count + other] = 1 / (others.length * count);
  }
  const units = toUnit(vectors);
  const likeness = scale(matmul(units, transpose(units)), 1 / TEMPERATURE);
  return crossEntropy(add(likeness, vectors.pass.input(itself)), vectors.pass.input(alike));
}

function represent([vector]: Value[], { linear }: HeadLayers, posts: number[][]): Value {
  const ranks = zeros(vector.dims[0], WORDS);
  for (const [at, own] of posts.entries()) rowOf(ranks, at).set(own);
  return tanh(linear(concat(vector, vector.pass.input(ranks)), "hidden", widthOf(vector)));
}

export function bartSyntaxHead({ loss }: Pick<Settings, "loss">): Head<number[]> {
  return {
    // The vectors never adapt to a probe, so it would first have to unlearn a random start.
    start: ({ config }, task): Weights =>
      loss === "mixed" ? {} : { [`${HEAD}output.weight`]: zeros(LABELS[task].length, config.hidden_size) },
    logits: (encoded, layers, posts) => layers.linear(represent(encoded, layers, posts), "output", layers.labels),
    loss(encoded, layers, posts, { truths, targets, progress }) {
      const { contrastive, entropy, isProbe } = mixAt(loss, progress);
      const vectors = represent(encoded, layers, posts);
      const logits = layers.linear(isProbe ? detach(vectors) : vectors, "output", layers.labels);
      return add(scale(contrastiveLoss(vectors, truths), contrastive), scale(crossEntropy(logits, targets), entropy));
    },
  };
}

export const bartSyntax = tunedSystem<number[], string[]>({
  head: bartSyntaxHead,
  syntax: {
    keep: async (parses) => rankTags(parses),
    reader: async (ranked) => (input, words) => ({ input, features: tagRanks(ranked, words) }),
  },
});
