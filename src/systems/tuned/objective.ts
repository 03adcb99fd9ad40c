// Tunes an encoder under a head. The dev score is macro F1.
import { indexOfLargest } from "../../base/lists.js";
import { seeded } from "../../base/random.js";
import { batchesByLength } from "../../encoder/tuning/batches.js";
import type { Objective, Pretrained } from "../../encoder/tuning/objective.js";
import { macroF1 } from "../../evaluation/scores.js";
import { LABELS, type Task } from "../../evaluation/tasks.js";
import { crossEntropy } from "../../tensor/ops/index.js";
import { dryPass, type Value } from "../../tensor/pass.js";
import { type Weights, zeros } from "../../tensor/tensor.js";
import { featuresOf, type Head, headLayers, openHead, type Reading } from "./head.js";

const BATCH = 32;
/** Few labels get smaller batches, so that an epoch still has about this many steps. */
const FEWEST_STEPS = 30;
const SMALLEST_BATCH = 8;

export interface Example<Features = undefined> extends Reading<Features> {
  truth: number;
}

export interface TrainingSet<F> {
  task: Task;
  train: readonly Example<F>[];
  dev: readonly Example<F>[];
  seed: number;
  /** Only a loss that changes as training goes on needs it. */
  epochs?: number;
  /** Posts in a step, unless labels are few. Default: 32. */
  batch?: number;
}

function startingHead<F>(head: Head<F>, pretrained: Pretrained, { task, seed }: TrainingSet<F>): Weights {
  const { config } = pretrained;
  const weights = { ...head.start?.(pretrained, task) };
  const blank = dryPass().empty(head.output === "tokens" ? [1, 1, config.hidden_size] : [1, config.hidden_size]);
  head.logits(
    Array(head.copies ?? 1).fill(blank),
    headLayers(weights, config, task, { start: seeded(seed, "head") }),
    [],
  );
  return weights;
}

export function headObjective<F>(head: Head<F>, pretrained: Pretrained, set: TrainingSet<F>): Objective {
  const { task, train, dev, seed, epochs = 1 } = set;
  const { config } = pretrained;
  const size = Math.min(set.batch ?? BATCH, Math.max(SMALLEST_BATCH, Math.floor(train.length / FEWEST_STEPS)));
  const weights = startingHead(head, pretrained, set);

  function lossOf(encoded: Value[], batch: Example<F>[], progress: number): Value {
    const layers = headLayers(weights, config, task, { dropping: seeded(seed, "headDropout", progress) });
    const truths = batch.map(({ truth }) => truth);
    const shares = zeros(batch.length, layers.labels);
    for (const [at, truth] of truths.entries()) shares.data[at * layers.labels + truth] = 1 / batch.length;
    const targets = encoded[0].pass.input(shares);
    if (head.loss) return head.loss(encoded, layers, featuresOf(batch), { truths, targets, progress });
    return crossEntropy(head.logits(encoded, layers, featuresOf(batch)), targets);
  }

  return {
    head: weights,
    labels: head.isStandard ? LABELS[task] : undefined,
    batches: (epoch) =>
      batchesByLength(train, size, seeded(seed, "epoch", epoch)).map((batch, step, steps) => ({
        inputs: batch.map(({ input }) => input),
        loss: (encoded) => lossOf(encoded, batch, (epoch + step / steps.length) / epochs),
      })),
    devInputs: dev.map(({ input }) => input),
    async devScore(vectors, learned) {
      const trained = await openHead(head, learned, config, task);
      const logits = await trained.logits(vectors, dev).finally(trained.close);
      return macroF1(dev.map(({ truth }, at) => ({ truth, predicted: indexOfLargest(logits[at]) })));
    },
  };
}
