// An architecture's steps on the addon's kernels. A batch's tokens lie end to end, as the rows of one matrix.
import { type Layers, nativeLayers } from "../engine/native/addon.js";
import { total } from "../tensor/lists.js";
import { type Tensor, takeRows } from "../tensor/tensor.js";
import { type Attention, attentionScale, CLASSIFIER, type Steps } from "./architectures/architecture.js";
import { DISTANCES, DISTANCES_NORM, distanceRows, mirroredOrder } from "./architectures/deberta.js";
import { architectureOf } from "./architectures/index.js";
import { embeddingsOf } from "./load.js";
import { type Network, TOKENS_PER_RUN } from "./network.js";
import { extentOf, statesRead } from "./outputs.js";
import { firstRows, lastRows, rotatedRows } from "./packing.js";
import { type Transformer, tokenLimit } from "./transformer.js";
import type { RunOptions, Tokens } from "./types.js";

function batchesOf(sequences: readonly Tokens[]): number[][] {
  const batches: number[][] = [];
  let room = 0;
  for (const [at, { ids }] of sequences.entries()) {
    if (ids.length > room) {
      batches.push([]);
      room = TOKENS_PER_RUN.cpu;
    }
    room -= ids.length;
    batches[batches.length - 1].push(at);
  }
  return batches;
}

export function openInt8Network(transformer: Transformer, options: RunOptions): Network {
  const { config, weights, packed } = transformer as Required<Transformer>;
  const [architecture, layers] = [architectureOf(config), nativeLayers(packed.instructionSet) as Layers];
  const [extent, maxTokens] = [extentOf(transformer, options), Math.min(options.maxTokens, tokenLimit(config))];
  const buffers = new Map<string, Float32Array>();
  const distanceTables = new Map<string, Record<"distanceKeys" | "distanceQueries", Tensor>>();

  /** Each use of a name writes over the last. New memory would cost more than the steps between the products. */
  function matrix(name: string, rows: number, columns: number): Tensor {
    let buffer = buffers.get(name);
    if (!buffer || buffer.length < rows * columns) buffer = new Float32Array(rows * columns);
    buffers.set(name, buffer);
    return { data: buffer.subarray(0, rows * columns), dims: [rows, columns] };
  }

  function linear(x: Tensor, layer: string, into: string, gelu = false): Tensor {
    const out = matrix(into, x.dims[0], weights[`${layer}.bias`].data.length);
    layers.linear(x, packed.matrices[layer], gelu, out);
    return out;
  }

  function normalise(terms: Tensor[], norm: string): Tensor {
    const out = matrix(norm, terms[0].dims[0], config.hidden_size);
    const [gain, bias] = ["weight", "bias"].map((part) => weights[`${norm}.${part}`].data);
    const parts = terms.map(({ data }) => data);
    layers.normalise(parts, gain, bias, config.layer_norm_eps, out);
    return out;
  }

  function distancesFor({ query, key }: Attention) {
    if (!distanceTables.has(key)) {
      const table = normalise([takeRows(weights[DISTANCES], distanceRows(config, maxTokens))], DISTANCES_NORM);
      const distanceKeys = linear(takeRows(table, mirroredOrder(maxTokens)), key, key);
      distanceTables.set(key, { distanceKeys, distanceQueries: linear(table, query, query) });
    }
    return distanceTables.get(key);
  }

  function stepsFor(sequences: readonly Tokens[], sizes: number[]): Steps<Tensor> {
    const [picks, lengths] = [architecture.embeddingRows(config, sequences), Uint32Array.from(sizes)];
    const [heads, tokens] = [config.num_attention_heads, total(sizes)];
    return {
      rows: (table) => embeddingsOf(weights[table], picks[table], matrix(table, tokens, weights[table].dims[1])),
      embed: normalise,
      pick: (x, end) => takeRows(x, (end === "first" ? firstRows : lastRows)(sizes)),
      rotate: (x) => takeRows(x, rotatedRows(sizes)),
      attend(asking, x, attention) {
        const { query, key, value, causal, relative } = attention;
        const [queries, keys, values] = [linear(asking, query, "q"), linear(x, key, "k"), linear(x, value, "v")];
        const [out, factor] = [matrix("mixed", queries.dims[0], queries.dims[1]), attentionScale(config, attention)];
        const distances = relative ? distancesFor(attention) : {};
        layers.attend({ queries, keys, values, lengths, heads, factor, causal, ...distances }, out);
        return out;
      },
      expand: (x, layer) => linear(x, layer, "expanded", true),
      merge: (x, residual, layer, norm) => normalise([linear(x, layer, "merged"), residual], norm),
    };
  }

  function classify(vectors: Tensor): Tensor {
    const gelu = architecture.classifierActivation === "gelu";
    const hidden = linear(vectors, CLASSIFIER.dense, "expanded", gelu);
    return linear(gelu ? hidden : { ...hidden, data: hidden.data.map(Math.tanh) }, CLASSIFIER.output, "logits");
  }

  return {
    maxTokens,
    batches: batchesOf,
    async run(sequences) {
      const sizes = sequences.map(({ ids }) => ids.length);
      const read = statesRead(architecture.forward(stepsFor(sequences, sizes), config, extent), options.output);
      const states = options.output === "logits" ? read.map(classify) : read;
      const counts = extent.pooled ? sizes.map(() => 1) : sizes;
      return firstRows(counts).map((first, at) =>
        states.map(({ data, dims: [, width] }) => ({
          data: data.subarray(first * width, (first + counts[at]) * width),
          dims: [counts[at], width],
        })),
      );
    },
    async close() {},
  };
}
