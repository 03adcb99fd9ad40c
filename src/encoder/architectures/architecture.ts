// An architecture says which steps follow which, under its own weights' names. Inference and training each carry them out.
import type { Tokens } from "../types.js";

/** A sequence classifier is `output(activation(dense(vector)))`. Every architecture's names are mapped to these. */
export const CLASSIFIER = { dense: "classifier.dense", output: "classifier.out_proj" };
/** An attention score that the softmax turns into zero. */
export const MASKED = -1e9;

/** A config.json as it is written. */
export type RawConfig = Record<string, unknown>;

/** A config.json under BERT's names. */
export interface Config {
  model_type: string;
  hidden_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  max_position_embeddings: number;
  type_vocab_size: number;
  layer_norm_eps: number;
  hidden_dropout_prob: number;
  attention_probs_dropout_prob: number;
  pad_token_id: number;
  id2label?: Record<string, string>;
  /** BART's. */
  decoder_layers?: number;
  /** DeBERTa's. */
  position_buckets?: number;
  max_relative_positions?: number;
}

/** The names of an attention's linear layers, and its kind. */
export interface Attention {
  query: string;
  key: string;
  value: string;
  /** A token sees none that come after it. */
  causal?: boolean;
  /** The distance between two tokens adds to their score. */
  relative?: boolean;
}

/** What a head's scores are multiplied by. With distances, a score is the sum of three products. */
export function attentionScale(config: Config, { relative }: Attention): number {
  return ((relative ? 3 : 1) * (config.hidden_size / config.num_attention_heads)) ** -0.5;
}

/** Each string is the prefix of some weights' names. */
export interface Steps<T> {
  /** Each token's row of an embedding table. */
  rows(table: string): T;
  /** Sums and normalises. */
  embed(parts: T[], norm: string): T;
  /** Each sequence's first token, or its last. */
  pick(x: T, end: "first" | "last"): T;
  /** Moves each sequence's last token to its front. */
  rotate(x: T): T;
  /** `queries` are all the tokens or, where the attention is of no special kind, one for each sequence. */
  attend(queries: T, x: T, attention: Attention): T;
  /** A linear layer, then GELU. */
  expand(x: T, dense: string): T;
  /** A linear layer, added to `residual` and normalised. */
  merge(x: T, residual: T, dense: string, norm: string): T;
}

export interface Extent {
  /** Of the encoder. */
  layers: number;
  /** Ends in the one vector that a classifier reads. The last layer then works on one token, at a sixth of the cost. */
  pooled: boolean;
}

export interface Architecture {
  /** Whether the steps compute this variant of it. */
  supports(raw: RawConfig): boolean;
  configOf(raw: RawConfig): Config;
  /** The name that we use for a weight in a file. */
  standardName(name: string): string;
  classifierActivation: "tanh" | "gelu";
  /** The row of the first token in a table of positions. */
  firstPosition(config: Config): number;
  tokenLimit(config: Config): number;
  /** For each embedding table, the row of every token. */
  embeddingRows(config: Config, sequences: readonly Tokens[]): Record<string, number[]>;
  /** The input, then each layer's output. */
  forward<T>(steps: Steps<T>, config: Config, extent: Extent): T[];
}

export function positionRows(sequences: readonly Tokens[], first: number): number[] {
  return sequences.flatMap(({ ids }) => ids.map((_, at) => first + at));
}

/** The input, then what each of `count` layers makes of the one before. */
export function stackLayers<T>(input: T, count: number, layer: (x: T, at: number, isLast: boolean) => T): T[] {
  const outputs = [input];
  for (let at = 0; at < count; at++) outputs.push(layer(outputs[at], at, at === count - 1));
  return outputs;
}
