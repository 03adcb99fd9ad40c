// DS-StanceId, BERT and COVID-Twitter-BERT in the papers: the first token's vector goes into a classifier.
import { CLASSIFIER } from "../../encoder/architectures/architecture.js";
import { architectureOf } from "../../encoder/architectures/index.js";
import type { Objective, Pretrained } from "../../encoder/tuning/objective.js";
import { HEAD } from "../../encoder/types.js";
import { gelu, widthOf } from "../../tensor/ops/index.js";
import { takeRows } from "../../tensor/tensor.js";
import { nliOutputs } from "../nli/labels.js";
import type { Head } from "./head.js";
import { type Example, headObjective } from "./objective.js";
import { tunedSystem } from "./system.js";

const head: Head = {
  isStandard: true,
  logits: ([first], { config, labels, linear, norm }) =>
    architectureOf(config).classify(
      {
        linear(x, name, options) {
          const y = linear(x, name.slice(HEAD.length), name === CLASSIFIER.output ? labels : widthOf(x));
          return options?.gelu ? gelu(y) : y;
        },
        norm: (x, name) => norm(x, name.slice(HEAD.length)),
      },
      first,
    ),
  // For stances, an inference model's own classifier is a head start.
  start({ config, classifier }, task) {
    const outputs = nliOutputs(config);
    if (!outputs || task !== "stance") return {};
    const reordered = Object.entries(classifier)
      .filter(([name]) => name.startsWith(CLASSIFIER.output))
      .map(([name, tensor]) => [name, takeRows(tensor, outputs)]);
    return { ...classifier, ...Object.fromEntries(reordered) };
  },
};

export const classifier = tunedSystem({ head: () => head });

/** Tunes an encoder under this classifier, for those who want only the encoder. */
export function stanceObjective(
  pretrained: Pretrained,
  train: Example[],
  dev: Example[],
  seed: number,
  batch?: number,
): Objective {
  return headObjective(head, pretrained, { task: "stance", train, dev, seed, batch });
}
