import { CLASSIFIER } from "../encoder/architectures/architecture.js";
import type { Objective } from "../encoder/fine-tune.js";
import type { Transformer } from "../encoder/transformer.js";
import { type EncoderInput, HEAD } from "../encoder/types.js";
import { macroF1 } from "../evaluation/scores.js";
import { applyDense, crossEntropy, dense } from "../tensor/layers.js";
import { evenPieces, indexOfLargest } from "../tensor/lists.js";
import { ANY } from "../tensor/onnx.js";
import { tanh } from "../tensor/ops.js";
import { randomTensor, seeded, shuffled } from "../tensor/random.js";
import { takeRows, type Weights, zeros } from "../tensor/tensor.js";
import { nliOutputs } from "./nli/labels.js";

const BATCH = 32;
/** Few labels get smaller batches, so that an epoch still has about this many steps. */
const FEWEST_STEPS = 30;
const SMALLEST_BATCH = 8;
const [HIDDEN, OUTPUT] = [`${HEAD}hidden`, `${HEAD}output`];

export interface StanceExample {
  input: EncoderInput;
  truth: number;
}

/** An inference model's own classifier is a head start. Any other encoder gets a new one. */
function startingHead({ config, weights }: Transformer, seed: number): Weights {
  const [outputs, width, random] = [nliOutputs(config), config.hidden_size, seeded(seed, "classifier")];
  const given = (layer: string, part: string) => weights[`${layer}.${part}`];
  return {
    [`${HIDDEN}.weight`]: outputs ? given(CLASSIFIER.dense, "weight") : randomTensor([width, width], 0.02, random),
    [`${HIDDEN}.bias`]: outputs ? given(CLASSIFIER.dense, "bias") : zeros(width),
    [`${OUTPUT}.weight`]: outputs
      ? takeRows(given(CLASSIFIER.output, "weight"), outputs)
      : randomTensor([3, width], 0.02, random),
    [`${OUTPUT}.bias`]: outputs ? takeRows(given(CLASSIFIER.output, "bias"), outputs) : zeros(3),
  };
}

/** Three-way cross-entropy on the first token's vector. The dev score is macro F1. */
export function stanceObjective(
  transformer: Transformer,
  train: StanceExample[],
  dev: StanceExample[],
  seed: number,
): Objective {
  const head = startingHead(transformer, seed);
  const size = Math.max(SMALLEST_BATCH, Math.min(BATCH, Math.floor(train.length / FEWEST_STEPS)));
  return {
    head,
    loss: ([vectors]) =>
      crossEntropy(dense(tanh(dense(vectors, head, HIDDEN)), head, OUTPUT), vectors.graph.input("targets", [ANY, 3])),
    batches: (epoch) =>
      evenPieces(shuffled(train, seeded(seed, "epoch", epoch)), size).map((batch) => {
        const targets = zeros(batch.length, 3);
        for (const [at, { truth }] of batch.entries()) targets.data[at * 3 + truth] = 1 / batch.length;
        return { inputs: batch.map(({ input }) => input), feeds: { targets } };
      }),
    devInputs: dev.map(({ input }) => input),
    devScore([vectors], trained) {
      const logits = vectors.map((vector) =>
        applyDense(applyDense(vector, trained, HIDDEN).map(Math.tanh), trained, OUTPUT),
      );
      return macroF1(dev.map(({ truth }, at) => ({ truth, predicted: indexOfLargest([...logits[at]]) })));
    },
  };
}
