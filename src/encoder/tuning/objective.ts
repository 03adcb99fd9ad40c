import type { Value } from "../../tensor/pass.js";
import type { Weights } from "../../tensor/tensor.js";
import type { Config } from "../architectures/architecture.js";
import type { EncoderInput } from "../types.js";

/** `first` is sequences × width. `tokens` is sequences × longest × width, with zeros at padding. */
export type TunedOutput = "first" | "tokens";

/** What a head may start from. */
export interface Pretrained {
  config: Config;
  /** The encoder's own, if it has one. */
  classifier: Weights;
}

export interface TrainingBatch {
  inputs: EncoderInput[];
  /** From each copy's output for the inputs. */
  loss(encoded: Value[]): Value;
}

/** What an encoder is tuned for. */
export interface Objective {
  /** The weights of the layers on top of the encoder. */
  head: Weights;
  /** Set where the head is the architecture's own classifier, which then stays with the tuned encoder. */
  labels?: readonly string[];
  /** The same for the same epoch, and equally many in each. */
  batches(epoch: number): TrainingBatch[];
  devInputs: EncoderInput[];
  /** From each copy's vectors for `devInputs`. From 0 to 1, higher being better. */
  devScore(vectors: Float32Array[][], head: Weights): number | Promise<number>;
}
