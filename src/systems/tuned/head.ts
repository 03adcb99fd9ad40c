// The layers on top of a tuned encoder. One graph gives their starting weights, their loss and their predictions.

import { indexOfLargest } from "../../base/lists.js";
import { type Random, seeded } from "../../base/random.js";
import type { Config } from "../../encoder/architectures/architecture.js";
import { classifierActivation, type TunedOutput } from "../../encoder/training.js";
import type { Transformer } from "../../encoder/transformer.js";
import { batchesByLength } from "../../encoder/tuning/batches.js";
import type { Objective } from "../../encoder/tuning/fine-tune.js";
import { type EncoderInput, HEAD } from "../../encoder/types.js";
import { macroF1 } from "../../evaluation/scores.js";
import { LABELS, type Task } from "../../evaluation/tasks.js";
import { dropout, dropoutFeeds } from "../../tensor/dropout.js";
import { Graph, type Value } from "../../tensor/graph.js";
import { crossEntropy, dense } from "../../tensor/layers.js";
import { ANY } from "../../tensor/onnx.js";
import { reshape, unflatten, widthOf } from "../../tensor/ops.js";
import { type Feeds, openSession } from "../../tensor/runtime.js";
import { randomTensor, type Weights, zeros } from "../../tensor/tensor.js";

const BATCH = 32;
/** Few labels get smaller batches, so that an epoch still has about this many steps. */
const FEWEST_STEPS = 30;
const SMALLEST_BATCH = 8;
const DROPOUT = "headDropout";

/** What a head is built from. */
export interface Layers {
  /** How many labels the task has. */
  labels: number;
  /** A linear layer on the last axis. Calls with one name share their weights. */
  linear(x: Value, name: string, outputs: number): Value;
  /** The activation that the encoder's own classifier has. */
  activate(x: Value): Value;
  /** For one value with a row for each post. It does nothing outside training. */
  dropOut(x: Value, rate: number): Value;
}

/** `Features` is what it knows of a post beside the encoder's vectors. */
export interface Head<Features = undefined> {
  /** Of the encoder. Default: 1. */
  copies?: number;
  /** Default: `first`. */
  output?: TunedOutput;
  /** Weights to start from. Layers that it leaves out start at random. */
  start?(transformer: Transformer, task: Task): Weights;
  /** Posts × labels, from each copy's output. */
  logits(encoded: Value[], layers: Layers): Value;
  /** The graph's other inputs, for a batch. */
  feeds?(features: Features[]): Feeds;
  /** In place of the cross-entropy of `logits`. `progress` runs from 0 to 1 over the training. */
  loss?: {
    of(encoded: Value[], layers: Layers, targets: Value): Value;
    feeds(truths: number[], progress: number): Feeds;
  };
}

/** A post as a head and its encoder read it. */
export interface Reading<Features = undefined> {
  input: EncoderInput;
  features?: Features;
}

export interface Example<Features = undefined> extends Reading<Features> {
  truth: number;
}

/** A layer that `weights` lacks is drawn from `random` and added to them. */
function layersOf(
  weights: Weights,
  config: Config,
  task: Task,
  { random, training }: { random?: Random; training?: boolean },
): Layers {
  return {
    labels: LABELS[task].length,
    linear(x, layer, outputs) {
      const [name, inputs] = [HEAD + layer, widthOf(x)];
      if (random) {
        // PyTorch's default spread.
        weights[`${name}.weight`] ??= randomTensor([outputs, inputs], (3 * inputs) ** -0.5, random);
        weights[`${name}.bias`] ??= zeros(outputs);
      }
      return x.dims.length === 2
        ? dense(x, weights, name)
        : unflatten(dense(reshape(x, [ANY, inputs]), weights, name), x);
    },
    activate: classifierActivation(config),
    dropOut: (x, rate) => (training ? dropout(x.graph, DROPOUT, rate, widthOf(x))(x) : x),
  };
}

/** The head alone, with the encoder's output as the graph's inputs. */
function logitsAlone<F>({ copies = 1, output, logits }: Head<F>, width: number, layers: Layers): Value {
  const [graph, dims] = [new Graph(), output === "tokens" ? [ANY, ANY, width] : [ANY, width]];
  return logits(
    Array.from({ length: copies }, (_, copy) => graph.input(`encoded${copy}`, dims)),
    layers,
  );
}

function featureFeeds<F>(head: Head<F>, readings: readonly Reading<F>[]): Feeds | undefined {
  return head.feeds?.(readings.map(({ features }) => features as F));
}

export interface TrainedHead<F> {
  /** `vectors` has each copy's, a post after a post. */
  logits(vectors: Float32Array[][], readings: readonly Reading<F>[]): Promise<number[][]>;
  close(): Promise<void>;
}

/** It runs a post at a time, on the CPU, so that the digits never depend on other posts. */
export async function openHead<F>(
  head: Head<F>,
  weights: Weights,
  config: Config,
  task: Task,
): Promise<TrainedHead<F>> {
  const width = config.hidden_size;
  const { graph, name } = logitsAlone(head, width, layersOf(weights, config, task, {}));
  graph.onnx.output("logits", name);
  const session = await openSession(graph.onnx.toBytes(), { threads: 1 });
  const own = Object.fromEntries([...graph.parameters.keys()].map((parameter) => [parameter, weights[parameter]]));
  return {
    async logits(vectors, readings) {
      const all: number[][] = [];
      for (const [at, reading] of readings.entries()) {
        const feeds: Feeds = { ...own, ...featureFeeds(head, [reading]) };
        for (const [copy, { [at]: data }] of vectors.entries()) {
          feeds[`encoded${copy}`] = {
            data,
            dims: head.output === "tokens" ? [1, data.length / width, width] : [1, width],
          };
        }
        all.push([...(await session.run(feeds)).logits.data]);
      }
      return all;
    },
    close: session.close,
  };
}

export interface Lesson<F> {
  task: Task;
  train: readonly Example<F>[];
  dev: readonly Example<F>[];
  seed: number;
  /** Only a loss that changes as training goes on needs it. */
  epochs?: number;
  /** Posts in a step, unless labels are few. Default: 32. */
  batch?: number;
}

/** Tunes an encoder under a head. The dev score is macro F1. */
export function headObjective<F>(head: Head<F>, transformer: Transformer, lesson: Lesson<F>): Objective {
  const { task, train, dev, seed, epochs = 1 } = lesson;
  const size = Math.min(lesson.batch ?? BATCH, Math.max(SMALLEST_BATCH, Math.floor(train.length / FEWEST_STEPS)));
  const { config } = transformer;
  const [labels, weights] = [LABELS[task].length, { ...head.start?.(transformer, task) }];
  logitsAlone(head, config.hidden_size, layersOf(weights, config, task, { random: seeded(seed, "head") }));

  function feedsOf(batch: Example<F>[], progress: number): Feeds {
    const [targets, truths] = [zeros(batch.length, labels), batch.map(({ truth }) => truth)];
    for (const [at, truth] of truths.entries()) targets.data[at * labels + truth] = 1 / batch.length;
    const dropped = dropoutFeeds(DROPOUT, batch.length, seeded(seed, DROPOUT, progress));
    return { targets, ...dropped, ...featureFeeds(head, batch), ...head.loss?.feeds(truths, progress) };
  }

  return {
    head: weights,
    loss(encoded) {
      const [layers, targets] = [
        layersOf(weights, config, task, { training: true }),
        encoded[0].graph.input("targets", [ANY, labels]),
      ];
      return head.loss?.of(encoded, layers, targets) ?? crossEntropy(head.logits(encoded, layers), targets);
    },
    batches: (epoch) =>
      batchesByLength(train, size, seeded(seed, "epoch", epoch)).map((batch, step, steps) => ({
        inputs: batch.map(({ input }) => input),
        // Made when the step comes: a whole epoch's graphs of tokens would fill the memory.
        get feeds() {
          return feedsOf(batch, (epoch + step / steps.length) / epochs);
        },
      })),
    devInputs: dev.map(({ input }) => input),
    async devScore(vectors, learned) {
      const trained = await openHead(head, learned, config, task);
      const logits = await trained.logits(vectors, dev).finally(trained.close);
      return macroF1(dev.map(({ truth }, at) => ({ truth, predicted: indexOfLargest(logits[at]) })));
    },
  };
}
