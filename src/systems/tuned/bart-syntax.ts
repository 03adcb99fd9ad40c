// BART + syntax: the encoder's vector and the post's dependency tags go into a classifier, under a contrastive loss.

import { groupBy } from "../../base/lists.js";
import { MASKED } from "../../encoder/architectures/architecture.js";
import { HEAD } from "../../encoder/types.js";
import { LABELS } from "../../evaluation/tasks.js";
import type { Word } from "../../language/conllu.js";
import type { Value } from "../../tensor/graph.js";
import { crossEntropy } from "../../tensor/layers.js";
import { ANY } from "../../tensor/onnx.js";
import {
  add,
  concat,
  dampGradient,
  matmul,
  multiply,
  reciprocal,
  scalarLike,
  scale,
  sqrt,
  sum,
  tanh,
  transpose,
  widthOf,
} from "../../tensor/ops.js";
import type { Feeds } from "../../tensor/runtime.js";
import { stack, type Tensor, type Weights, zeros } from "../../tensor/tensor.js";
import type { Settings } from "../settings.js";
import type { Head, Layers } from "./head.js";
import { tunedSystem } from "./system.js";

const WORDS = 128;
const TEMPERATURE = 0.3;
const CONTRASTIVE_FIRST_SHARE = 1 / 3;

/**
 * The weights of the two losses, and how much of the cross-entropy's gradient goes below the last layer. With none,
 * that layer is a probe: it learns to read the vectors, and only the contrastive loss shapes them.
 */
const MIXES = {
  contrastive: { contrastive: 1, entropy: 1, through: 0 },
  entropy: { contrastive: 0, entropy: 1, through: 1 },
  mixed: { contrastive: 0.3, entropy: 0.7, through: 1 },
};

function mixAt(loss: Settings["loss"], progress: number): Feeds {
  const stage = progress < CONTRASTIVE_FIRST_SHARE ? "contrastive" : "entropy";
  const weights = Object.entries(MIXES[loss === "contrastive-first" ? stage : loss]);
  return Object.fromEntries(weights.map(([name, weight]) => [name, { data: Float32Array.of(weight), dims: [] }]));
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
function contrastiveLoss(vectors: Value): Value {
  const { graph } = vectors;
  const lengths = sqrt(add(sum(multiply(vectors, vectors), 1), scalarLike(vectors, 1e-12)));
  const units = multiply(vectors, reciprocal(lengths));
  const likeness = scale(matmul(units, transpose(units)), 1 / TEMPERATURE);
  return crossEntropy(add(likeness, graph.input("itself", [ANY, ANY])), graph.input("alike", [ANY, ANY]));
}

function contrastiveFeeds(truths: readonly number[]): Record<"itself" | "alike", Tensor> {
  const count = truths.length;
  const [itself, alike] = [zeros(count, count), zeros(count, count)];
  for (const [at, truth] of truths.entries()) {
    itself.data[at * count + at] = MASKED;
    const others = [...truths.keys()].filter((other) => other !== at && truths[other] === truth);
    for (const other of others) alike.data[at * count + other] = 1 / (others.length * count);
  }
  return { itself, alike };
}

function represent([vector]: Value[], { linear }: Layers): Value {
  return tanh(linear(concat(vector, vector.graph.input("ranks", [ANY, WORDS])), "hidden", widthOf(vector)));
}

export function bartSyntaxHead({ loss }: Pick<Settings, "loss">): Head<number[]> {
  return {
    // The vectors never adapt to a probe, so it would first have to unlearn a random start.
    start: ({ config }, task): Weights =>
      loss === "mixed" ? {} : { [`${HEAD}output.weight`]: zeros(LABELS[task].length, config.hidden_size) },
    logits: (encoded, layers) => layers.linear(represent(encoded, layers), "output", layers.labels),
    feeds: (posts) => ({
      ranks: stack(
        posts.map((ranks) => Float32Array.from(ranks)),
        WORDS,
      ),
    }),
    loss: {
      of(encoded, layers, targets) {
        const vectors = represent(encoded, layers);
        const [contrastive, entropy, through] = Object.keys(MIXES.mixed).map((name) => vectors.graph.input(name, []));
        const logits = layers.linear(dampGradient(vectors, through), "output", layers.labels);
        return add(multiply(contrastive, contrastiveLoss(vectors)), multiply(entropy, crossEntropy(logits, targets)));
      },
      feeds: (truths, progress) => ({ ...contrastiveFeeds(truths), ...mixAt(loss, progress) }),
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
