// The emotion that a post shows, as in the SMM4H paper's analysis of emotions by stance.

import { InputError } from "../base/errors.js";
import { indexOfLargest } from "../base/lists.js";
import type { OnProgress } from "../base/progress.js";
import { CONFIG, readJson } from "../encoder/hub/files.js";
import { locateEncoder } from "../encoder/hub/locate.js";
import { openEncoder } from "../encoder/running/encoder.js";
import { cached } from "../encoder/running/recent-vectors.js";
import { softmax } from "../evaluation/calibration.js";
import { nliOutputs } from "./nli/labels.js";
import type { Runtime } from "./system.js";

/** Half the size of the model that infers stances, as it reads each post six times. */
const INFERRING = "cross-encoder/nli-MiniLM2-L6-H768";
/** Ekman's six, each as a sentence for a post to entail. */
const HYPOTHESES = {
  anger: "The writer feels angry.",
  disgust: "The writer feels disgusted.",
  fear: "The writer feels afraid.",
  joy: "The writer feels happy.",
  sadness: "The writer feels sad.",
  surprise: "The writer feels amazed.",
};
/** A post that entails none of them with this probability is neutral. It is low, as posts show more than they say. */
const NEUTRAL_BELOW = 0.1;

export interface EmotionReader {
  /** A label for each text. */
  read(texts: readonly string[]): Promise<string[]>;
  close(): Promise<void>;
}

/** The folder of the classifier of this name, or by default of the model that infers emotions. */
export function locateEmotions(source: string | undefined, onProgress?: OnProgress): Promise<string> {
  return locateEncoder(source ?? INFERRING, onProgress);
}

/** A text classifier gives its own labels. A model for inference gives Ekman's six and neutral, with no training. */
export async function openEmotions(source: string | undefined, runtime: Runtime): Promise<EmotionReader> {
  const folder = await locateEmotions(source, runtime.onProgress);
  const config = await readJson<{ id2label?: Record<string, string> }>(folder, CONFIG);
  const { id2label: labels = {} } = config;
  if (Object.keys(labels).length < 2)
    throw new InputError(
      `${source} is not a text classifier: its ${CONFIG} names no labels. Give --emotion one that is.`,
    );
  const [entailment] = nliOutputs(config) ?? [];
  const encoder = cached(await openEncoder(folder, { ...runtime, output: "logits" }));

  async function classify(texts: readonly string[]): Promise<string[]> {
    const logits = await encoder.vectors(texts.map((text) => ({ text })));
    return logits.map((row) => labels[indexOfLargest([...row])]);
  }

  async function infer(texts: readonly string[]): Promise<string[]> {
    const names = ["neutral", ...Object.keys(HYPOTHESES)];
    const pairs = Object.values(HYPOTHESES);
    const logits = await encoder.vectors(texts.flatMap((text) => pairs.map((pair) => ({ text, pair }))));
    return texts.map((_, at) => {
      const rows = logits.slice(at * pairs.length, (at + 1) * pairs.length);
      return names[indexOfLargest([NEUTRAL_BELOW, ...rows.map((row) => softmax([...row])[entailment])])];
    });
  }

  return { read: entailment === undefined ? classify : infer, close: encoder.close };
}
