// An architecture is a plain function of tensor operations, under its own weights' names. It serves labelling and both
// ways of tuning, on every device.
import type { Attention } from "../../tensor/ops/index.js";
import type { Pass, Value } from "../../tensor/pass.js";
import { HEAD, type Tokens } from "../types.js";

/** The layers of a sequence classifier. Every architecture's names are mapped to these. */
export const CLASSIFIER = { hidden: `${HEAD}hidden`, norm: `${HEAD}norm`, output: `${HEAD}output` };

/** A config.json as it is written. */
export type RawConfig = Record<string, unknown>;

/** A config.json under BERT's names. */
export interface Config extends RawConfig {
  model_type: string;
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  max_position_embeddings: number;
  layer_norm_eps: number;
  hidden_dropout_prob: number;
  attention_probs_dropout_prob: number;
  id2label?: Record<string, string>;
  /** BART's. */
  decoder_layers?: number;
}

/** A model's weights, at work on one batch. Each name is that of a table, or the prefix of a layer's weights. */
export interface Layers {
  pass: Pass;
  config: Config;
  sequences: readonly Tokens[];
  lengths: readonly number[];
  lookUp(table: string, rows: readonly number[]): Value;
  /** With a `residual`, the hidden dropout comes before it is added. */
  linear(x: Value, name: string, options?: { gelu?: boolean; residual?: Value }): Value;
  norm(x: Value, name: string): Value;
  /** It does nothing outside training. Default: the hidden rate. */
  dropOut(x: Value, rate?: number): Value;
  /** With the model's heads and its dropout. */
  attend(queries: Value, keys: Value, values: Value, options?: Partial<Attention>): Value;
  /** What depends on no batch, but only on how long a sequence may be. It is worked out once, unless it learns. */
  constant(key: string, make: (maxTokens: number) => Value): Value;
}

export interface Extent {
  /** Of the encoder. */
  depth: number;
  /** Ends in the one vector that a classifier reads. The last layer may then skip the other tokens. */
  pooled: boolean;
}

/** How Hugging Face's transformers names a sequence classifier of one `model_type`. */
export interface Naming {
  className: string;
  /** Before each of the encoder's weights. A file without a head may leave it out. */
  prefix: string;
  classifier: Partial<Record<keyof typeof CLASSIFIER, string>>;
  /** Buffers and the heads of pretraining, which a file may hold and no classifier uses. */
  unused: RegExp;
  /** The other names of a weight that several layers share. A file may have it under any of them, or under all. */
  tied?: Record<string, string[]>;
}

export interface Architecture {
  /** By `model_type`. */
  namings: Record<string, Naming>;
  /** Whether `forward` computes this variant of it. */
  supports(raw: RawConfig): boolean;
  configOf(raw: RawConfig): Config;
  /** Otherwise a file that lacks a layer's bias is refused. */
  optionalBiases?: boolean;
  /** What config.json must say for a classifier that was tuned here. */
  tunedSettings?: RawConfig;
  tokenLimit(config: Config): number;
  /** The input, then each layer's output. */
  forward(layers: Layers, extent: Extent): Value[];
  /** From the pooled vector to the logits. */
  classify(layers: Pick<Layers, "linear" | "norm">, pooled: Value): Value;
}

/** The input, then what each of `count` layers makes of the one before. */
export function stackLayers(
  input: Value,
  count: number,
  layer: (x: Value, at: number, isLast: boolean) => Value,
): Value[] {
  const outputs = [input];
  for (let at = 0; at < count; at++) outputs.push(layer(outputs[at], at, at === count - 1));
  return outputs;
}

export function tokenIds({ sequences }: Layers): number[] {
  return ([] as number[]).concat(...sequences.map(({ ids }) => ids));
}
