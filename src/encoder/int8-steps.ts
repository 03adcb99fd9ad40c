// An architecture's steps on the addon's kernels. A batch's tokens lie end to end, as the rows of one matrix.

import { total } from "../base/lists.js";
import type { AttentionInput, Layers, NormInput } from "../device/addon.js";
import { type Tensor, takeRows } from "../tensor/tensor.js";
import { type Attention, attentionScale, type Steps } from "./architectures/architecture.js";
import { DISTANCES, DISTANCES_NORM, distanceRows, mirroredOrder } from "./architectures/deberta.js";
import { architectureOf } from "./architectures/index.js";
import { embeddingsOf } from "./load.js";
import { firstRows, lastRows, rotatedRows } from "./packing.js";
import type { Transformer } from "./transformer.js";
import type { Tokens } from "./types.js";

/** Memory for a result. It may be that of the last result with the same name. */
export type Allocate = (name: string, rows: number, columns: number) => Tensor;

/** What the steps are made of. */
export interface Operations {
  linear(x: Tensor, layer: string, into: string, gelu?: boolean): Tensor;
  normalise(terms: Tensor[], norm: string): Tensor;
  attend(attention: AttentionInput): Tensor;
  take(x: Tensor, rows: readonly number[]): Tensor;
}

/** A matrix in `buffer`, or in new memory if that is too small. */
export function matrixIn(buffer: ArrayBufferLike | undefined, rows: number, columns: number): Tensor {
  // Room to spare is free until it is touched, and growing in small steps would keep the collector busy.
  const memory =
    buffer && buffer.byteLength >= 4 * rows * columns ? buffer : new ArrayBuffer(4 * Math.ceil(1.5 * rows) * columns);
  return { data: new Float32Array(memory, 0, rows * columns), dims: [rows, columns] };
}

/** Each use of a name writes over the last. New memory would cost more than the steps between the products. */
export function reusingByName(): Allocate {
  const buffers = new Map<string, ArrayBufferLike>();
  return (name, rows, columns) => {
    const matrix = matrixIn(buffers.get(name), rows, columns);
    buffers.set(name, matrix.data.buffer);
    return matrix;
  };
}

export function normInput({ config, weights }: Transformer, terms: Tensor[], norm: string): NormInput {
  const [gain, bias] = ["weight", "bias"].map((part) => weights[`${norm}.${part}`].data);
  return { terms, gain, bias, epsilon: config.layer_norm_eps };
}

/** For a transformer that is `quantised`. */
export function int8Operations(transformer: Transformer, layers: Layers, allocate: Allocate): Operations {
  const { weights, packed } = transformer as Required<Transformer>;
  return {
    linear(x, layer, into, gelu = false) {
      const out = allocate(into, x.dims[0], weights[`${layer}.bias`].data.length);
      layers.linear(x, packed.matrices[layer], gelu, out);
      return out;
    },
    normalise(terms, norm) {
      const out = allocate(norm, terms[0].dims[0], terms[0].dims[1]);
      layers.normalise(normInput(transformer, terms, norm), out);
      return out;
    },
    attend(attention) {
      const out = allocate("mixed", attention.queries.dims[0], attention.queries.dims[1]);
      layers.attend(attention, out);
      return out;
    },
    take: takeRows,
  };
}

/** Gives the steps for a batch whose sequences have at most `maxTokens`. */
export function int8Steps(
  transformer: Transformer,
  layers: Layers,
  maxTokens: number,
): (sequences: readonly Tokens[], operations: Operations) => Steps<Tensor> {
  const { config, weights } = transformer;
  const allocate = reusingByName();
  const distanceTables = new Map<string, Pick<AttentionInput, "distanceKeys" | "distanceQueries">>();

  function distancesFor({ query, key }: Attention) {
    if (!distanceTables.has(key)) {
      const { linear, normalise } = int8Operations(transformer, layers, allocate);
      const table = normalise([takeRows(weights[DISTANCES], distanceRows(config, maxTokens))], DISTANCES_NORM);
      const distanceKeys = linear(takeRows(table, mirroredOrder(maxTokens)), key, key);
      distanceTables.set(key, { distanceKeys, distanceQueries: linear(table, query, query) });
    }
    return distanceTables.get(key);
  }

  return (sequences, { linear, normalise, attend, take }) => {
    const sizes = sequences.map(({ ids }) => ids.length);
    const [picks, lengths] = [architectureOf(config).embeddingRows(config, sequences), Uint32Array.from(sizes)];
    const [heads, tokens] = [config.num_attention_heads, total(sizes)];
    return {
      rows: (table) => embeddingsOf(weights[table], picks[table], allocate(table, tokens, weights[table].dims[1])),
      embed: normalise,
      pick: (x, end) => take(x, (end === "first" ? firstRows : lastRows)(sizes)),
      rotate: (x) => take(x, rotatedRows(sizes)),
      attend(asking, x, attention) {
        const { query, key, value, causal, relative } = attention;
        const [queries, keys, values] = [linear(asking, query, "q"), linear(x, key, "k"), linear(x, value, "v")];
        const [factor, distances] = [attentionScale(config, attention), relative ? distancesFor(attention) : {}];
        return attend({ queries, keys, values, lengths, heads, factor, causal, ...distances });
      },
      expand: (x, layer) => linear(x, layer, "expanded", true),
      merge: (x, residual, layer, norm) => normalise([linear(x, layer, "merged"), residual], norm),
    };
  };
}
