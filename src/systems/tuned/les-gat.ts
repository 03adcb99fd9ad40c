// LES-GAT-StanceId: stacked graph attention over the encoder's tokens, on lexico-syntactic, emotion and semantic graphs.

import { readLexicon } from "../../language/lexicon.js";
import { openWordNet } from "../../language/wordnet.js";
import {
  add,
  concat,
  gelu,
  leakyRelu,
  MASKED,
  matmul,
  reshape,
  softmax,
  transpose,
  widthOf,
} from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import { rowOf, type Tensor, zeros } from "../../tensor/tensor.js";
import type { Head, HeadLayers } from "./head.js";
import { tunedSystem } from "./system.js";
import { GRAPHS, type WordGraphs, wordGraphs } from "./word-graphs.js";

const DEPTH = 2;
/** Of each graph's part of a token's vector. */
const WIDTH = 128;
const SLOPE = 0.2;

/** Veličković et al.'s layer. `mask` is 0 between linked tokens. */
function attend(x: Value, mask: Value, name: string, { linear }: HeadLayers): Value {
  const z = linear(x, name, WIDTH);
  const scores = leakyRelu(add(linear(z, `${name}.from`, 1), transpose(linear(z, `${name}.to`, 1))), SLOPE);
  return gelu(matmul(softmax(add(scores, mask)), z));
}

/** Every token is linked to itself, and to the other tokens of its word and of the words linked to that. */
function maskOf(posts: WordGraphs[], graph: (typeof GRAPHS)[number], count: number, longest: number): Tensor {
  const mask = zeros(count, longest, longest);
  mask.data.fill(MASKED);
  for (const [at, { spans, links }] of posts.entries()) {
    const cells = rowOf(mask, at);
    const link = ([start, end]: number[], [from, to]: number[]): void => {
      for (let token = start; token < end; token++) cells.fill(0, token * longest + from, token * longest + to);
    };
    for (let token = 0; token < longest; token++) cells[token * longest + token] = 0;
    for (const span of spans) link(span, span);
    for (const [a, b] of links[graph]) {
      link(spans[a], spans[b]);
      link(spans[b], spans[a]);
    }
  }
  return mask;
}

export const lesGatHead: Head<WordGraphs> = {
  output: "tokens",
  logits([tokens], layers, posts) {
    const { pass } = tokens;
    const [count, longest] = tokens.dims;
    const masks = GRAPHS.map((name) => pass.input(maskOf(posts, name, count, longest)));
    let x = tokens;
    for (let depth = 0; depth < DEPTH; depth++) {
      const joined = concat(...GRAPHS.map((name, at) => attend(x, masks[at], `${name}${depth}`, layers)));
      x = depth === 0 ? joined : add(x, joined);
    }
    const shares = zeros(count, 1, longest);
    for (const [at, post] of posts.entries()) rowOf(shares, at).fill(1 / post.tokens, 0, post.tokens);
    return layers.linear(reshape(matmul(pass.input(shares), x), [count, widthOf(x)]), "output", layers.labels);
  },
};

export const lesGat = tunedSystem<WordGraphs, [string, string[]][]>({
  head: () => lesGatHead,
  syntax: {
    keep: async (_, { lexicon, runtime }) => [...(await readLexicon(lexicon as string, runtime))],
    async reader(entries, tokenize) {
      const sources = { tokenize, lexicon: new Map(entries), wordNet: await openWordNet() };
      return (input, words) => wordGraphs(input, words, sources);
    },
  },
});
