// DeBERTa-v3 (He et al., 2021): BERT with no positions in its input. Attention sees the distances between tokens instead.
import type { OnnxWriter } from "../../tensor/onnx.js";
import { type Architecture, type Config, stackLayers } from "./architecture.js";
import { bert, finishLayer, WORDS } from "./bert.js";

export const DISTANCES = "encoder.rel_embeddings.weight";
export const DISTANCES_NORM = "encoder.LayerNorm";

/** The rows of `DISTANCES` for a query that is from 1 − `length` up to `length` places past its key. */
export function distanceRows(config: Config, length: number): number[] {
  const { position_buckets: buckets = 0, max_relative_positions: stated = 0 } = config;
  const [exact, farthest] = [buckets / 2, stated > 0 ? stated : config.max_position_embeddings];
  return Array.from({ length: 2 * length }, (_, at) => {
    const distance = at + 1 - length;
    const size = Math.abs(distance);
    // Far distances share rows, on a logarithmic scale.
    const far = exact + Math.ceil((Math.log(size / exact) / Math.log((farthest - 1) / exact)) * (exact - 1));
    return Math.max(0, Math.min(2 * buckets - 1, buckets + Math.sign(distance) * (size <= exact ? size : far)));
  });
}

/** The order in which `distanceRows` are for a key that is so many places past its query. It is its own inverse. */
export function mirroredOrder(length: number): number[] {
  return Array.from({ length: 2 * length }, (_, at) => (at === 2 * length - 1 ? at : 2 * length - 2 - at));
}

/**
 * Moves scores between a × b × n × 2n, by token and distance, and a × b × n × n, by pair of tokens. Read in rows that
 * are one shorter, each row starts a place earlier, so no index is needed. `pairs` is any value of the second shape.
 */
export function skewing(onnx: OnnxWriter, pairs: string): Record<"toPairs" | "toDistances", (x: string) => string> {
  const [leading, n] = [onnx.op("Shape", [pairs], { end: 2 }), onnx.op("Shape", [pairs], { start: 3 })];
  const [zero, one, last] = [0, 1, -1].map((value) => onnx.integers(value));
  const join = (...parts: string[]): string => onnx.op("Concat", parts, { axis: 0 });
  const start = onnx.op("Sub", [n, one]);
  const reshape = (x: string, ...rest: string[]): string => onnx.op("Reshape", [x, join(leading, ...rest)]);
  const cut = (x: string, from: string, to: string): string => onnx.op("Slice", [x, from, to, last]);
  const pad = (x: string, before: string, after: string): string => onnx.op("Pad", [x, join(before, after), "", last]);
  return {
    toPairs: (x) => cut(reshape(cut(reshape(x, last), start, last), n, last), zero, n),
    toDistances: (x) => reshape(pad(reshape(pad(x, zero, start), last), start, one), n, last),
  };
}

export const deberta: Architecture = {
  ...bert,
  supports: (raw) =>
    bert.supports(raw) &&
    [raw.relative_attention, raw.share_att_key, raw.position_buckets].every(Boolean) &&
    ![raw.position_biased_input ?? true, raw.type_vocab_size, raw.conv_kernel_size].some(Boolean) &&
    ["c2p", "p2c"].every((term) => String(raw.pos_att_type).includes(term)) &&
    raw.norm_rel_ebd === "layer_norm" &&
    (raw.embedding_size ?? raw.hidden_size) === raw.hidden_size,
  configOf: (raw) => bert.configOf({ layer_norm_eps: 1e-7, ...raw }),
  classifierActivation: "gelu",
  firstPosition: () => 0,
  tokenLimit: (config) => config.max_position_embeddings,
  embeddingRows: (_, sequences) => ({ [WORDS]: sequences.flatMap(({ ids }) => ids) }),
  forward: (steps, _, { layers, pooled }) =>
    stackLayers(steps.embed([steps.rows(WORDS)], "embeddings.LayerNorm"), layers, (x, at, isLast) => {
      const layer = `encoder.layer.${at}`;
      const [query, key, value] = ["query", "key", "value"].map((part) => `${layer}.attention.self.${part}_proj`);
      const [mixed, residual] = [steps.attend(x, x, { query, key, value, relative: true }), x].map((tokens) =>
        pooled && isLast ? steps.pick(tokens, "first") : tokens,
      );
      return finishLayer(steps, mixed, residual, layer);
    }),
};
