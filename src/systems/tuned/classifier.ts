// DS-StanceId, BERT and COVID-Twitter-BERT in the papers: the first token's vector goes into a classifier.
import { CLASSIFIER } from "../../encoder/architectures/architecture.js";
import type { Transformer } from "../../encoder/transformer.js";
import type { Objective } from "../../encoder/tuning/fine-tune.js";
import { HEAD } from "../../encoder/types.js";
import { widthOf } from "../../tensor/ops.js";
import { takeRows, underPrefix, withPrefix } from "../../tensor/tensor.js";
import { nliOutputs } from "../nli/labels.js";
import { type Example, type Head, headObjective } from "./head.js";
import { tunedSystem } from "./system.js";

const head: Head = {
  logits: ([first], { linear, activate, labels }) =>
    linear(activate(linear(first, "hidden", widthOf(first))), "output", labels),
  // For stances, an inference model's own classifier is a head start.
  start({ config, weights }, task) {
    const outputs = nliOutputs(config);
    if (!outputs || task !== "stance") return {};
    const output = Object.entries(underPrefix(CLASSIFIER.output, weights));
    return {
      ...withPrefix(`${HEAD}hidden`, underPrefix(CLASSIFIER.dense, weights)),
      ...Object.fromEntries(output.map(([part, tensor]) => [`${HEAD}output${part}`, takeRows(tensor, outputs)])),
    };
  },
};

export const classifier = tunedSystem({ head: () => head });

/** Tunes an encoder under this classifier, for those who want only the encoder. */
export function stanceObjective(
  transformer: Transformer,
  train: Example[],
  dev: Example[],
  seed: number,
  batch?: number,
): Objective {
  return headObjective(head, transformer, { task: "stance", train, dev, seed, batch });
}
