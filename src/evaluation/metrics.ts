import { groupBy } from "../engine/group-by.js";
import type { Stance } from "../posts/types.js";
import { STANCES } from "../posts/types.js";
import { mean, total } from "../tensor/lists.js";
import { bootstrapIntervals, type Interval } from "./bootstrap.js";
import { ACCEPT, confusionOf, macroScores, NONE, REJECT, type Scores, stanceScores } from "./scores.js";

const CONFIDENCE_BINS = 10;

/** A labelled post's stance beside the predicted one. */
export interface Judged {
  claim: string;
  truth: Stance;
  predicted: Stance;
  /** The probability that the predicted stance was given. */
  confidence?: number;
}

export interface Evaluation {
  posts: number;
  /** The mean of Accept F1 and Reject F1 over all posts. */
  macroF1: number;
  /** The same for each claim, then the mean. */
  claimMeanF1: number;
  accuracy: number;
  accept: Scores;
  reject: Scores;
  none: Scores;
  macro: Scores;
  claims: { claim: string; posts: number; acceptF1: number; rejectF1: number; macroF1: number }[];
  /** By true stance, then by predicted stance. */
  confusion: Record<Stance, Record<Stance, number>>;
  /** 95% bootstrap intervals. */
  intervals: { macroF1: Interval; claimMeanF1: Interval };
  /** The mean gap between confidence and accuracy, over ten bins. Absent without probabilities. */
  calibrationError?: number;
}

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

/** Scores one or more predictions. */
export function measure(judged: readonly Judged[]): Evaluation {
  const outcomes = judged.map(({ claim, truth, predicted }) => ({
    claim,
    truth: STANCES.indexOf(truth),
    predicted: STANCES.indexOf(predicted),
  }));
  const confusion = confusionOf(outcomes);
  const groups = [...groupBy(outcomes, ({ claim }) => claim)];
  const byClaim = groups.map(([, group]) => confusionOf(group));
  const claims = groups.map(([claim, group], at) => ({
    claim,
    posts: group.length,
    acceptF1: stanceScores(byClaim[at], ACCEPT).f1,
    rejectF1: stanceScores(byClaim[at], REJECT).f1,
    macroF1: macroScores(byClaim[at]).f1,
  }));
  const macro = macroScores(confusion);
  return {
    posts: judged.length,
    macroF1: macro.f1,
    claimMeanF1: mean(claims.map(({ macroF1 }) => macroF1)),
    accuracy: total(confusion.map((row, stance) => row[stance])) / judged.length,
    ...byStance(STANCES.map((_, stance) => stanceScores(confusion, stance))),
    macro,
    claims,
    confusion: byStance(confusion.map(byStance)),
    intervals: bootstrapIntervals(byClaim),
    calibrationError: calibrationError(judged),
  };
}
