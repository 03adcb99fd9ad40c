// An architecture's steps with every weight a parameter, on the batches that `packBatch` makes.
import { dropout } from "../tensor/dropout.js";
import type { Graph, Value } from "../tensor/graph.js";
import { dense, gelu, layerNorm, softmax } from "../tensor/layers.js";
import { ANY } from "../tensor/onnx.js";
import { add, matmul, pickRows, reshape, scale, tanh, transpose } from "../tensor/ops.js";
import { type Attention, attentionScale, type Config, type Steps } from "./architectures/architecture.js";
import { DISTANCES, DISTANCES_NORM, skewing } from "./architectures/deberta.js";
import { architectureOf } from "./architectures/index.js";
import { type Transformer, tokenLimit } from "./transformer.js";
import { adapterNames, adapterOf } from "./tuning/adapters.js";

/** `first` is sequences × width. `tokens` is sequences × longest × width, with zeros at padding. */
export type TunedOutput = "first" | "tokens";

/** The activation between the two layers of the model's own classifier. */
export function classifierActivation(config: Config): (x: Value) => Value {
  return { tanh, gelu }[architectureOf(config).classifierActivation];
}

/** Swaps the first two axes of a × b × c. */
function swapLeading(x: Value): Value {
  const swap = (value: string): string => x.graph.onnx.op("Transpose", [value], { perm: [1, 0, 2] });
  return x.graph.record(swap(x.name), [x.dims[1], x.dims[0], x.dims[2]], [x, swap]);
}

/** The model's output for each copy of it. A copy's weights are those of `weights` under one of `prefixes`. */
export function trainable(
  graph: Graph,
  { config, weights }: Transformer,
  output: TunedOutput,
  prefixes = [""],
): Value[] {
  const { hidden_size: width, num_attention_heads: heads, num_hidden_layers: layers } = config;
  const headWidth = width / heads;
  const dropHidden = dropout(graph, "hiddenDropout", config.hidden_dropout_prob, width);
  const dropAttention = dropout(graph, "attentionDropout", config.attention_probs_dropout_prob, tokenLimit(config));
  const picks = (name: string, dims = [ANY]): [Value, Value] => [
    graph.indices(name, dims),
    graph.indices(`${name} inverse`, [ANY]),
  ];
  const [toHeads, fromHeads] = picks("by head", [heads, ANY, ANY]);
  /** Heads × sequences × tokens × head's width. */
  const byHead = (x: Value): Value => pickRows(reshape(x, [ANY, headWidth]), toHeads, fromHeads);
  /** Heads × rows × head's width. */
  const rowsByHead = (x: Value): Value => swapLeading(reshape(x, [ANY, heads, headWidth]));

  function stepsOf(prefix: string): Steps<Value> {
    function linear(x: Value, name: string): Value {
      const y = dense(x, weights, prefix + name);
      if (!adapterOf(weights, prefix + name)) return y;
      const factors = adapterNames(prefix + name).map((part) => transpose(graph.parameter(part, weights[part].dims)));
      return add(y, factors.reduce(matmul, x));
    }
    const rows = (table: string): Value => graph.tableRows(prefix + table, weights[prefix + table].dims);
    const norm = (x: Value, name: string): Value => {
      const [gain, bias] = ["weight", "bias"].map((part) => graph.parameter(`${prefix}${name}.${part}`, [width]));
      return layerNorm(x, gain, bias, config.layer_norm_eps);
    };
    /** The values that hold one row for each sequence. */
    const single = new Set<Value>();
    const markSingle = (x: Value, isSingle = true): Value => {
      if (isSingle) single.add(x);
      return x;
    };

    function distanceScores(
      asked: Value,
      keys: Value,
      scores: Value,
      { query, key }: Attention,
      factor: number,
    ): Value {
      const { toPairs, toDistances } = skewing(graph.onnx, scores.name);
      const against = (x: Value, distances: Value): Value => {
        const products = matmul(reshape(x, [heads, ANY, headWidth]), transpose(rowsByHead(distances)));
        const shape = graph.onnx.op("Shape", [products.name]);
        const pull = (dy: string): string => graph.onnx.op("Reshape", [toDistances(dy), shape]);
        return graph.record(toPairs(products.name), scores.dims, [products, pull]);
      };
      const table = norm(rows(DISTANCES), DISTANCES_NORM);
      const toKeys = against(asked, linear(pickRows(table, ...picks("mirrored")), key));
      return add(toKeys, transpose(against(keys, scale(linear(table, query), factor))));
    }

    return {
      rows,
      embed: ([first, ...others], name) => dropHidden(norm(add(first, ...others), name)),
      pick: (x, end) => markSingle(pickRows(x, ...picks(end))),
      rotate: (x) => pickRows(x, ...picks("rotated")),
      attend(queries, x, attention) {
        const { query, key, value, causal, relative } = attention;
        const factor = attentionScale(config, attention);
        const [keys, values] = [key, value].map((name) => byHead(linear(x, name)));
        const packed = scale(linear(queries, query), factor);
        const asked = single.has(queries) ? reshape(rowsByHead(packed), [heads, ANY, 1, headWidth]) : byHead(packed);
        let scores = matmul(asked, transpose(keys));
        if (relative) scores = add(scores, distanceScores(asked, keys, scores, attention, factor));
        // A token that sees none after it sees no padding either.
        scores = add(scores, causal ? graph.input("later", [ANY, ANY]) : graph.input("padding", [ANY, 1, ANY]));
        const mixed = matmul(dropAttention(softmax(scores)), values);
        const joined = single.has(queries)
          ? swapLeading(reshape(mixed, [heads, ANY, headWidth]))
          : pickRows(mixed, fromHeads, toHeads);
        return reshape(joined, [ANY, width]);
      },
      expand: (x, name) => gelu(linear(x, name)),
      merge: (x, residual, name, normName) =>
        markSingle(norm(add(dropHidden(linear(x, name)), residual), normName), single.has(residual)),
    };
  }

  return prefixes.map((prefix) => {
    const states = architectureOf(config).forward(stepsOf(prefix), config, { layers, pooled: output === "first" });
    const last = states[states.length - 1];
    return output === "first" ? last : pickRows(last, ...picks("padded", [ANY, ANY]));
  });
}
