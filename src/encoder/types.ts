import type { Precision } from "../tensor/program.js";

/** The names of the weights on top of an encoder begin with this. */
export const HEAD = "head.";
/** Tuning's time and memory grow with the tokens, and few posts are longer than this. */
export const TUNED_TOKENS = 128;

/** One text, or two that the encoder reads together. */
export interface EncoderInput {
  text: string;
  pair?: string;
}

export interface Tokens {
  ids: number[];
  /** Which of a pair's texts each token belongs to. */
  types: number[];
}

/**
 * What an input becomes:
 * - `first`: the vector that a classifier reads. It is the first token's, or for BART the decoder's last.
 * - `logits`: what the model's own classifier makes of that.
 * - `tokens`: all its tokens' vectors, one after another; `mean`: their mean.
 * - `summary`: the tokens' mean and then their maximum, each of unit length, over the middle layer and the last.
 *
 * An ONNX file gives its last layer alone.
 */
export type Output = "first" | "logits" | "tokens" | "mean" | "summary";

export interface RunOptions {
  output: Output;
  /** Longer inputs are cut. The model's own limit holds too. */
  maxTokens: number;
  /** Stops after this many layers. Default: all. */
  layer?: number;
}

export interface Encoded {
  /** With the tokenizer's special tokens. */
  ids: number[];
  vector: Float32Array;
}

export interface Encoder {
  /** It may change once, if the encoder moves to a GPU, and once more if that fails. */
  readonly precision: Precision;
  /** Results come in the inputs' order. `onDone` is told how many are ready. */
  encode(inputs: readonly EncoderInput[], onDone?: (count: number) => void, signal?: AbortSignal): Promise<Encoded[]>;
  close(): Promise<void>;
}

/** The encoder with some of its functions replaced. A copy by spreading would stop following its precision. */
export function encoderLike(encoder: Encoder, changes: Partial<Omit<Encoder, "precision">>): Encoder {
  const { encode = encoder.encode, close = encoder.close } = changes;
  return {
    get precision() {
      return encoder.precision;
    },
    encode,
    close,
  };
}
