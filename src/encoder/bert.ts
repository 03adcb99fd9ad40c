// BERT, RoBERTa and XLM-R: one architecture under three names.
import { join } from "node:path";
import { InputError } from "../engine/errors.js";
import { type Memory, readSafetensors } from "../tensor/safetensors.js";
import type { Weights } from "../tensor/tensor.js";
import { CONFIG, readJson, SAFETENSORS } from "./files.js";
import type { Tokens } from "./types.js";

export const WORDS = "embeddings.word_embeddings.weight";
export const POSITIONS = "embeddings.position_embeddings.weight";
export const TYPES = "embeddings.token_type_embeddings.weight";
/** A sequence classifier is `output(tanh(dense(first token)))`. BERT's names are mapped to RoBERTa's. */
export const CLASSIFIER = { dense: "classifier.dense", output: "classifier.out_proj" };
/** An attention score that the softmax turns into zero. */
export const MASKED = -1e9;

export interface BertConfig {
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
}

export interface Bert {
  config: BertConfig;
  weights: Weights;
}

const DEFAULTS = { layer_norm_eps: 1e-12, hidden_dropout_prob: 0.1, attention_probs_dropout_prob: 0.1 };

export function standardName(name: string): string {
  return name
    .replace(/^(bert|roberta)\./, "")
    .replace(/\.gamma$/, ".weight")
    .replace(/\.beta$/, ".bias")
    .replace(/^pooler\.dense/, CLASSIFIER.dense)
    .replace(/^classifier(?=\.(weight|bias)$)/, CLASSIFIER.output);
}

export async function loadBert(folder: string, memory?: Memory): Promise<Bert> {
  const config = { ...DEFAULTS, ...(await readJson<BertConfig>(folder, CONFIG)) };
  const path = join(folder, SAFETENSORS);
  const named = Object.entries((await readSafetensors(path, memory)).weights).map(
    ([name, t]) => [standardName(name), t] as const,
  );
  const weights = Object.fromEntries(
    named.filter(([name]) => /^(embeddings|encoder|classifier)\..*(weight|bias)$/.test(name)),
  );
  const missing = [WORDS, `encoder.layer.${config.num_hidden_layers - 1}.output.dense.weight`].find((n) => !weights[n]);
  if (missing) throw new InputError(`${path} lacks ${missing}, which ${CONFIG} calls for. Use the files of one model.`);
  return { config, weights };
}

/** RoBERTa counts positions from just past its padding id. */
export function firstPosition({ model_type: type, pad_token_id: padding = 1 }: BertConfig): number {
  return type === "bert" ? 0 : padding + 1;
}

export function tokenLimit(config: BertConfig): number {
  return config.max_position_embeddings - firstPosition(config);
}

/** For each embedding table, the row of every token. A token's input is the sum of its three rows. */
export function embeddingRows(config: BertConfig, sequences: readonly Tokens[]): Record<string, number[]> {
  const start = firstPosition(config);
  return {
    [WORDS]: sequences.flatMap(({ ids }) => ids),
    [POSITIONS]: sequences.flatMap(({ ids }) => ids.map((_, at) => start + at)),
    [TYPES]: sequences.flatMap(({ types }) => types.map((type) => Math.min(type, config.type_vocab_size - 1))),
  };
}

/** The steps of a layer. Each `name` is the prefix of the step's weights. */
export interface BertSteps<T> {
  firstTokens(x: T): T;
  attend(queries: T, x: T, name: string): T;
  /** A linear layer, then GELU. */
  expand(x: T, name: string): T;
  /** A linear layer, added to `residual` and normalised. */
  merge(x: T, residual: T, name: string): T;
}

/**
 * Gives the input, then each layer's output. With `firstOnly`, the last layer works on the first token alone, which
 * saves five sixths of that layer.
 */
export function bertLayers<T>(steps: BertSteps<T>, embedded: T, layers: number, firstOnly: boolean): T[] {
  const outputs = [embedded];
  for (let layer = 0; layer < layers; layer++) {
    const [x, name] = [outputs[layer], `encoder.layer.${layer}`];
    const queries = firstOnly && layer === layers - 1 ? steps.firstTokens(x) : x;
    const attended = steps.merge(
      steps.attend(queries, x, `${name}.attention.self`),
      queries,
      `${name}.attention.output`,
    );
    outputs.push(steps.merge(steps.expand(attended, `${name}.intermediate.dense`), attended, `${name}.output`));
  }
  return outputs;
}
