import { mean, total } from "../base/lists.js";

/** Stances as numbers, in the order of `STANCES`. The two premise labels take the first two places. */
export const ACCEPT = 0;
export const REJECT = 1;
export const NONE = 2;

export interface Outcome {
  truth: number;
  predicted: number;
}

/** Counts of posts: a row for each true stance, a column for each predicted one. */
export type Confusion = number[][];

export interface Scores {
  precision: number;
  recall: number;
  f1: number;
}

export function confusionOf(outcomes: Iterable<Outcome>): Confusion {
  const confusion = Array.from({ length: 3 }, () => [0, 0, 0]);
  for (const { truth, predicted } of outcomes) confusion[truth][predicted]++;
  return confusion;
}

/** A ratio with nothing under it is 0, as in scikit-learn and SemEval's scorer. */
export function stanceScores(confusion: Confusion, stance: number): Scores {
  const hits = confusion[stance][stance];
  const predicted = total(confusion.map((row) => row[stance]));
  const actual = total(confusion[stance]);
  return { precision: hits / predicted || 0, recall: hits / actual || 0, f1: (2 * hits) / (predicted + actual) || 0 };
}

/** The mean over Accept and Reject. No Stance counts only through the mistakes that it causes them. */
export function macroScores(confusion: Confusion): Scores {
  const both = [ACCEPT, REJECT].map((stance) => stanceScores(confusion, stance));
  const meanOf = (name: keyof Scores): number => mean(both.map((scores) => scores[name]));
  return { precision: meanOf("precision"), recall: meanOf("recall"), f1: meanOf("f1") };
}

export function macroF1(outcomes: Iterable<Outcome>): number {
  return macroScores(confusionOf(outcomes)).f1;
}
