// The layers on top of a tuned encoder. One function gives their starting weights, their loss and their predictions.
import pLimit from "p-limit";
import { evenPieces } from "../../base/lists.js";
import type { Random } from "../../base/random.js";
import type { Config } from "../../encoder/architectures/architecture.js";
import type { Pretrained, TunedOutput } from "../../encoder/tuning/objective.js";
import { type EncoderInput, HEAD } from "../../encoder/types.js";
import { LABELS, type Task } from "../../evaluation/tasks.js";
import { openBackend } from "../../tensor/backends/index.js";
import { dense, dropout, dropoutSeed, layerNorm, widthOf } from "../../tensor/ops/index.js";
import { Pass, type Value } from "../../tensor/pass.js";
import { randomTensor, rowOf, stack, type Weights, zeros } from "../../tensor/tensor.js";

/** Posts with a vector for each token go one at a time, as padding would make a post's digits depend on the others. */
const POSTS_AT_ONCE = { first: 256, tokens: 1 };

/** What a head is built from. Calls with one name share their weights. */
export interface HeadLayers {
  config: Config;
  /** How many labels the task has. */
  labels: number;
  /** On the last axis. */
  linear(x: Value, name: string, outputs: number): Value;
  /** With a gain and no bias. */
  norm(x: Value, name: string): Value;
  /** It does nothing outside training. */
  dropOut(x: Value, rate: number): Value;
}

/** What a loss knows of its batch. */
export interface Truths {
  truths: number[];
  /** For `crossEntropy`. */
  targets: Value;
  /** From 0 to 1 over the training. */
  progress: number;
}

/** `Features` is what it knows of a post beside the encoder's vectors. A post that has none counts as blank. */
export interface Head<Features = undefined> {
  /** Of the encoder. Default: 1. */
  copies?: number;
  /** Default: `first`. */
  output?: TunedOutput;
  /** Whether it is the architecture's own classifier, which other programs can run. */
  isStandard?: boolean;
  /** Weights to start from. Layers that it leaves out start at random. */
  start?(pretrained: Pretrained, task: Task): Weights;
  /** Posts × labels, from each copy's output. */
  logits(encoded: Value[], layers: HeadLayers, features: Features[]): Value;
  /** In place of the cross-entropy of `logits`. */
  loss?(encoded: Value[], layers: HeadLayers, features: Features[], truths: Truths): Value;
}

/** A post as a head and its encoder read it. */
export interface Reading<Features = undefined> {
  input: EncoderInput;
  features?: Features;
}

export function featuresOf<F>(readings: readonly Reading<F>[]): F[] {
  return readings.map(({ features }) => features as F);
}

/** With `start`, a layer that `weights` lacks is drawn from it and added to them. `dropping` turns dropout on. */
export function headLayers(
  weights: Weights,
  config: Config,
  task: Task,
  { start, dropping }: { start?: Random; dropping?: Random } = {},
): HeadLayers {
  return {
    config,
    labels: LABELS[task].length,
    linear(x, layer, outputs) {
      const name = HEAD + layer;
      if (start) {
        // PyTorch's default spread.
        weights[`${name}.weight`] ??= randomTensor([outputs, widthOf(x)], (3 * widthOf(x)) ** -0.5, start);
        weights[`${name}.bias`] ??= zeros(outputs);
      }
      return dense(x, weights, name);
    },
    norm(x, layer) {
      const name = `${HEAD + layer}.weight`;
      if (start) weights[name] ??= { data: new Float32Array(widthOf(x)).fill(1), dims: [widthOf(x)] };
      return layerNorm(x, config.layer_norm_eps, x.pass.weight(weights[name]));
    },
    dropOut: (x, rate) => (dropping ? dropout(x, rate, dropoutSeed(dropping)) : x),
  };
}

export interface TrainedHead<F> {
  /** `vectors` has each copy's, a post after a post. */
  logits(vectors: Float32Array[][], readings: readonly Reading<F>[]): Promise<number[][]>;
  close(): Promise<void>;
}

/** It runs on the CPU, in float32. */
export async function openHead<F>(
  head: Head<F>,
  weights: Weights,
  config: Config,
  task: Task,
  threads = 1,
): Promise<TrainedHead<F>> {
  const { output = "first" } = head;
  const width = config.hidden_size;
  const layers = headLayers(weights, config, task);
  const backend = await openBackend({ precision: "float32", threads });

  async function logitsOf(vectors: Float32Array[][], readings: Reading<F>[]): Promise<number[][]> {
    const pass = new Pass(backend);
    const encoded = vectors.map((own) =>
      pass.input(output === "first" ? stack(own, width) : { data: own[0], dims: [1, own[0].length / width, width] }),
    );
    const [logits] = await pass.run([head.logits(encoded, layers, featuresOf(readings))]);
    return readings.map((_, at) => [...rowOf(logits, at)]);
  }

  const inTurn = pLimit(backend.programsAtOnce);
  return {
    async logits(vectors, readings) {
      const pieces = evenPieces([...readings.keys()], POSTS_AT_ONCE[output]).map((places) => {
        const own = <T>(all: readonly T[]): T[] => places.map((at) => all[at]);
        return inTurn(() => logitsOf(vectors.map(own), own(readings)));
      });
      return (await Promise.all(pieces)).flat();
    },
    close: backend.close,
  };
}
