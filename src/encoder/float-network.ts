// An architecture's steps as an ONNX graph with the weights inside it, for sequences × tokens × width.
import { ANY, OnnxWriter } from "../tensor/onnx.js";
import { openSession } from "../tensor/runtime.js";
import type { Weights } from "../tensor/tensor.js";
import {
  type Attention,
  attentionScale,
  CLASSIFIER,
  type Extent,
  MASKED,
  type Steps,
} from "./architectures/architecture.js";
import { DISTANCES, DISTANCES_NORM, distanceRows, mirroredOrder, skewing } from "./architectures/deberta.js";
import { architectureOf } from "./architectures/index.js";
import { embeddingsOf } from "./load.js";
import { batchesOfOneLength, bySequence, type Network } from "./network.js";
import { extentOf, statesRead } from "./outputs.js";
import { type Transformer, tokenLimit } from "./transformer.js";
import type { RunOptions } from "./types.js";

/** Swaps the axes of tokens and heads. */
const HEADS_FIRST = [0, 2, 1, 3];
const LAST_TWO_SWAPPED = [0, 1, 3, 2];

interface ForwardOptions extends Extent {
  /** Each token's row of an embedding table. */
  rows(table: string): string;
  /** Added to the attention scores: sequences × 1 × 1 × tokens, hugely negative at padding. */
  padding?: string;
}

/** Without the bias. A weight is outputs × inputs, as PyTorch keeps it. */
function product(onnx: OnnxWriter, weights: Weights, x: string, layer: string): string {
  return onnx.op("MatMul", [x, onnx.op("Transpose", [onnx.constant(weights[`${layer}.weight`])])]);
}

function linear(onnx: OnnxWriter, weights: Weights, x: string, layer: string): string {
  return onnx.op("Add", [product(onnx, weights, x, layer), onnx.constant(weights[`${layer}.bias`])]);
}

/** The input and each layer's output. */
export function writeForward(onnx: OnnxWriter, { config, weights }: Transformer, options: ForwardOptions): string[] {
  const { hidden_size: width, num_attention_heads: heads } = config;
  const { rows, padding } = options;
  const constant = (name: string): string => onnx.constant(weights[name]);
  const times = (x: string, name: string): string => product(onnx, weights, x, name);
  const swapped = (x: string): string => onnx.op("Transpose", [x], { perm: LAST_TWO_SWAPPED });
  const tokens = (x: string, from: number, to: number): string =>
    onnx.op("Slice", [x, ...[from, to, 1].map((value) => onnx.integers(value))]);
  const norm = (x: string, name: string): string => {
    const inputs = [x, constant(`${name}.weight`), constant(`${name}.bias`)];
    return onnx.op("LayerNormalization", inputs, { epsilon: { float: config.layer_norm_eps } });
  };
  const project = (x: string, name: string): string => linear(onnx, weights, x, name);
  const byHead = (x: string): string =>
    onnx.op("Transpose", [onnx.op("Reshape", [x, onnx.integers(0, 0, heads, width / heads)])], { perm: HEADS_FIRST });

  /** ONNX Runtime projects the whole table of distances once, as it loads. A run takes those within its length. */
  function distanceScores(asked: string, keys: string, scores: string, { query, key }: Attention): string[] {
    const [limit, length] = [tokenLimit(config), onnx.op("Shape", [keys], { start: 2, end: 3 })];
    const [from, to] = ["Sub", "Add"].map((type) => onnx.op(type, [onnx.integers(limit), length]));
    const table = norm(constant(DISTANCES), DISTANCES_NORM);
    const { toPairs } = skewing(onnx, scores);
    const against = (x: string, name: string, picks: number[]): string => {
      const near = onnx.op("Gather", [project(table, name), onnx.op("Slice", [onnx.integers(...picks), from, to])]);
      return toPairs(onnx.op("MatMul", [x, swapped(byHead(onnx.op("Unsqueeze", [near, onnx.integers(0)])))]));
    };
    const all = distanceRows(config, limit);
    const mirrored = mirroredOrder(limit).map((at) => all[at]);
    return [against(asked, key, mirrored), swapped(against(keys, query, all))];
  }

  function laterTokensMask(scores: string): string {
    const square = onnx.op("Expand", [onnx.scalar(MASKED), onnx.op("Shape", [scores], { start: 2 })]);
    return onnx.op("Trilu", [square, onnx.constant({ data: BigInt64Array.of(1n), dims: [] })]);
  }

  const steps: Steps<string> = {
    rows,
    embed: (parts, name) => norm(onnx.op("Sum", parts), name),
    pick: (x, end) => onnx.op("Gather", [x, onnx.integers(end === "first" ? 0 : -1)], { axis: 1 }),
    rotate: (x) => onnx.op("Concat", [tokens(x, -1, tokenLimit(config)), tokens(x, 0, -1)], { axis: 1 }),
    // Not MultiHeadAttention: on WebGPU it has given wrong numbers past 32 tokens.
    attend(queries, x, attention) {
      const { query, key, value, causal, relative } = attention;
      const asked = byHead(project(queries, query));
      const [keys, values] = [key, value].map((name) => byHead(project(x, name)));
      let scores = onnx.op("MatMul", [asked, swapped(keys)]);
      if (relative) scores = onnx.op("Sum", [scores, ...distanceScores(asked, keys, scores, attention)]);
      scores = onnx.op("Mul", [scores, onnx.scalar(attentionScale(config, attention))]);
      if (padding) scores = onnx.op("Add", [scores, padding]);
      if (causal) scores = onnx.op("Add", [scores, laterTokensMask(scores)]);
      const mixed = onnx.op("MatMul", [onnx.op("Softmax", [scores]), values]);
      return onnx.op("Reshape", [onnx.op("Transpose", [mixed], { perm: HEADS_FIRST }), onnx.integers(0, 0, width)]);
    },
    expand: (x, name) => onnx.op("com.microsoft.BiasGelu", [times(x, name), constant(`${name}.bias`)]),
    // Two Adds would be fused into SkipLayerNormalization, which takes twice as long.
    merge: (x, residual, dense, name) =>
      norm(onnx.op("Sum", [times(x, dense), constant(`${dense}.bias`), residual]), name),
  };
  return architectureOf(config).forward(steps, config, options);
}

function writeClassifier(onnx: OnnxWriter, { config, weights }: Transformer, vector: string): string {
  const dense = (x: string, name: string): string => linear(onnx, weights, x, name);
  const activation = architectureOf(config).classifierActivation === "gelu" ? "com.microsoft.Gelu" : "Tanh";
  return dense(onnx.op(activation, [dense(vector, CLASSIFIER.dense)]), CLASSIFIER.output);
}

export async function openFloatNetwork(transformer: Transformer, options: RunOptions): Promise<Network> {
  const [{ config, weights }, { output }] = [transformer, options];
  const [onnx, width] = [new OnnxWriter(), config.hidden_size];
  const states = writeForward(onnx, transformer, {
    ...extentOf(transformer, options),
    // The tables stay outside the graph, so that all threads share one copy of them.
    rows: (table) => onnx.input(table, [ANY, ANY, width]),
  });
  const names = statesRead(states, output).map((state, at) => {
    onnx.output(`state${at}`, output === "logits" ? writeClassifier(onnx, transformer, state) : state);
    return `state${at}`;
  });
  const session = await openSession(onnx.toBytes(), options);

  return {
    maxTokens: tokenLimit(config),
    batches: (sequences) => batchesOfOneLength(sequences, options),
    async run(sequences) {
      const dims = [sequences.length, sequences[0].ids.length, width];
      const tables = Object.entries(architectureOf(config).embeddingRows(config, sequences));
      const feeds = tables.map(([table, rows]) => [table, { ...embeddingsOf(weights[table], rows), dims }]);
      const results = await session.run(Object.fromEntries(feeds));
      return bySequence(names.map((name) => results[name]));
    },
    close: session.close,
  };
}
