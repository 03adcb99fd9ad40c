import { groupBy, mean, total } from "../base/lists.js";
import type { Stance } from "../posts/types.js";
import { bootstrapIntervals, type Interval } from "./bootstrap.js";
import { ACCEPT, confusionOf, macroScores, NONE, type Outcome, REJECT, type Scores, stanceScores } from "./scores.js";
import { LABELS, type Label, placeOf, type Task, taskOf } from "./tasks.js";

const CONFIDENCE_BINS = 10;

/** A labelled post's label beside the predicted one. */
export interface Judged {
  claim: string;
  truth: Label;
  predicted: Label;
  /** The probability that the predicted label was given. */
  confidence?: number;
}

interface Summary<T extends Task> {
  task: T;
  posts: number;
  /** The mean of Accept F1 and Reject F1, or of the F1 of both premise labels, over all posts. */
  macroF1: number;
  /** The same for each claim, then the mean. */
  claimMeanF1: number;
  accuracy: number;
  macro: Scores;
  claims: ({ claim: string; posts: number; macroF1: number } & Record<`${Exclude<Label<T>, "none">}F1`, number>)[];
  /** By true label, then by predicted label. */
  confusion: Record<Label<T>, Record<Label<T>, number>>;
  /** 95% bootstrap intervals. */
  intervals: { macroF1: Interval; claimMeanF1: Interval };
  /** The mean gap between confidence and accuracy, over ten bins. Absent without probabilities. */
  calibrationError?: number;
}

export type Evaluation<T extends Task = "stance"> = Summary<T> & Record<Label<T>, Scores>;

export function byStance<T>(values: readonly T[]): Record<Stance, T> {
  return { accept: values[ACCEPT], reject: values[REJECT], none: values[NONE] };
}

function calibrationError(judged: readonly Judged[]): number | undefined {
  if (judged.some(({ confidence }) => confidence === undefined)) return undefined;
  const gaps = new Array<number>(CONFIDENCE_BINS).fill(0);
  for (const { truth, predicted, confidence = 0 } of judged) {
    gaps[Math.min(CONFIDENCE_BINS - 1, Math.floor(confidence * CONFIDENCE_BINS))] +=
      Number(truth === predicted) - confidence;
  }
  return total(gaps.map(Math.abs)) / judged.length;
}

export function outcomeOf({ truth, predicted }: Judged): Outcome {
  return { truth: placeOf(truth), predicted: placeOf(predicted) };
}

/** Scores one or more predictions of one task. */
export function measure<T extends Task = "stance">(judged: readonly Judged[]): Evaluation<T> {
  const task = taskOf(judged[0].truth);
  const byLabel = <V>(value: (place: number) => V) =>
    Object.fromEntries(LABELS[task].map((label, at) => [label, value(at)]));
  const outcomes = judged.map((one) => ({ claim: one.claim, ...outcomeOf(one) }));
  const confusion = confusionOf(outcomes);
  const groups = [...groupBy(outcomes, ({ claim }) => claim)];
  const byClaim = groups.map(([, group]) => confusionOf(group));
  const claims = groups.map(([claim, group], at) => ({
    claim,
    posts: group.length,
    [`${LABELS[task][0]}F1`]: stanceScores(byClaim[at], 0).f1,
    [`${LABELS[task][1]}F1`]: stanceScores(byClaim[at], 1).f1,
    macroF1: macroScores(byClaim[at]).f1,
  }));
  const macro = macroScores(confusion);
  return {
    task,
    posts: judged.length,
    macroF1: macro.f1,
    claimMeanF1: mean(claims.map(({ macroF1 }) => macroF1)),
    accuracy: total(confusion.map((row, stance) => row[stance])) / judged.length,
    ...byLabel((label) => stanceScores(confusion, label)),
    macro,
    claims,
    confusion: byLabel((truth) => byLabel((predicted) => confusion[truth][predicted])),
    intervals: bootstrapIntervals(byClaim),
    calibrationError: calibrationError(judged),
  } as Evaluation<T>;
}
