export const NLI_ENCODER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli";

/** In the order of `STANCES`: entailment is Accept, contradiction is Reject. An exported encoder names stances. */
const LABELS = [/^entail|^accept$/i, /^contradict|^reject$/i, /^neutral|^none$/i];

/** Which of a classifier's outputs stands for each stance, if it is a classifier for inference. */
export function nliOutputs({ id2label = {} }: { id2label?: Record<string, string> }): number[] | undefined {
  const outputs = LABELS.map((label) => Object.keys(id2label).find((output) => label.test(id2label[output])));
  return outputs.includes(undefined) ? undefined : outputs.map(Number);
}
