import { total } from "../base/lists.js";
import { byStance } from "../evaluation/metrics.js";
import { ACCEPT, type Confusion, confusionOf, REJECT, stanceScores } from "../evaluation/scores.js";
import { type PredictedPost, STANCES, type Stance } from "../posts/types.js";
import { correctedShare, wilson } from "./shares.js";
import type { Group, Scores } from "./types.js";

/** A group with fewer posts in the sample keeps the model's shares, unless the sample holds all of it. */
export const FEWEST_TO_CORRECT = 10;

export type Predicted = PredictedPost & { claim: string; stance: Stance };

/** What the model said of a post, with stances as numbers. */
export interface Verdict {
  predicted: number;
  probabilities: number[];
}

export interface Labelled extends Verdict {
  truth: number;
}

/** All that a group's figures come from. Those of claims add up to a theme's. */
export interface Counts {
  stances: number[];
  probabilitySums: number[];
  confusion: Confusion;
  sample: Labelled[];
}

/** A row without probabilities is sure of its stance. */
export function verdictOf({ stance, probabilities }: Predicted): Verdict {
  return {
    predicted: STANCES.indexOf(stance),
    probabilities: STANCES.map((name) => probabilities?.[name] ?? Number(name === stance)),
  };
}

export function sumOf(parts: readonly Counts[]): Counts {
  const summed = (of: (part: Counts) => number[]): number[] =>
    STANCES.map((_, stance) => total(parts.map((part) => of(part)[stance])));
  return {
    stances: summed((part) => part.stances),
    probabilitySums: summed((part) => part.probabilitySums),
    confusion: confusionOf([]).map((_, truth) => summed((part) => part.confusion[truth])),
    sample: parts.flatMap((part) => part.sample),
  };
}

function scoresOf(confusion: Confusion): Scores | undefined {
  const f1 = (stance: number): number | undefined =>
    total(confusion[stance]) + total(confusion.map((row) => row[stance])) > 0
      ? stanceScores(confusion, stance).f1
      : undefined;
  const posts = total(confusion.flat());
  return posts > 0 ? { posts, acceptF1: f1(ACCEPT), rejectF1: f1(REJECT), confusion } : undefined;
}

export function groupOf({ stances, probabilitySums, confusion, sample }: Counts): Group {
  const posts = total(stances);
  const corrected = sample.length >= Math.min(posts, FEWEST_TO_CORRECT);
  const shares = stances.map((count, stance) => {
    if (!corrected) return { count, ...wilson(count / posts, posts) };
    const checked = sample.map((post) => ({
      truth: Number(post.truth === stance),
      predicted: post.probabilities[stance],
    }));
    return { count, ...correctedShare(checked, probabilitySums[stance] / posts, posts) };
  });
  return { posts, sampled: sample.length, corrected, ...byStance(shares), scores: scoresOf(confusion) };
}
