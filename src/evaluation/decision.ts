// Which label a post gets. It is the likeliest, unless that rule would hardly ever give a rare one.
import { indexOfLargest, total } from "../base/lists.js";
import { ACCEPT, confusionOf, macroF1, type Outcome, REJECT } from "./scores.js";

/** On fewer dev posts, a rare label's absence may be chance. */
const FEWEST_POSTS = 200;
/** A label is starved where it is given less than this share of the times that it is true. */
const STARVED = 0.5;
const WORTHWHILE_GAIN = 0.03;
const POWERS = [0.25, 0.5, 0.75, 1];

export interface Guess {
  truth: number;
  probabilities: number[];
}

export function decide(probabilities: readonly number[], boosts?: readonly number[]): number {
  return indexOfLargest(probabilities.map((probability, label) => probability * (boosts?.[label] ?? 1)));
}

function outcomesOf(guesses: readonly Guess[], boosts?: readonly number[]): Outcome[] {
  return guesses.map(({ truth, probabilities }) => ({ truth, predicted: decide(probabilities, boosts) }));
}

/**
 * Where four posts in five take no stance, that is nearly always the likeliest, and Accept and Reject are never found.
 * This then gives a factor for each label's probability: its rarity, to the power that gives the best F1 on dev.
 */
export function boostsFor(dev: readonly Guess[]): number[] | undefined {
  const plain = outcomesOf(dev);
  const confusion = confusionOf(plain);
  const counts = confusion.map(total);
  const isStarved = (label: number): boolean => total(confusion.map((row) => row[label])) < STARVED * counts[label];
  if (dev.length < FEWEST_POSTS || ![ACCEPT, REJECT].some(isStarved)) return undefined;
  const tried = POWERS.map((power) => counts.map((count) => (count > 0 ? (dev.length / count) ** power : 1)));
  const scores = tried.map((boosts) => macroF1(outcomesOf(dev, boosts)));
  const best = indexOfLargest(scores);
  return scores[best] > macroF1(plain) + WORTHWHILE_GAIN ? tried[best] : undefined;
}
