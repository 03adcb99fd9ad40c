import { total } from "../base/lists.js";

/** Up to this many differences, the test counts every way of giving them signs. */
const MOST_EXACT = 50;

export interface SignedRankTest {
  /** The smaller of the two sums of ranks. */
  statistic: number;
  /** Two-sided. */
  p: number;
}

/** The differences' ranks by size. Ties share the mean of theirs. */
function ranksOf(differences: readonly number[]): number[] {
  const sizes = differences.map(Math.abs).sort((a, b) => a - b);
  const [first, last] = [new Map<number, number>(), new Map<number, number>()];
  for (const [at, size] of sizes.entries()) {
    if (!first.has(size)) first.set(size, at + 1);
    last.set(size, at + 1);
  }
  return differences.map(Math.abs).map((size) => ((first.get(size) as number) + (last.get(size) as number)) / 2);
}

/** The chance that the ranks which a fair coin picks add up to `statistic` or less. It counts in halves, for ties. */
function exactTail(ranks: readonly number[], statistic: number): number {
  const ways = new Array<number>(2 * statistic + 1).fill(0).fill(1, 0, 1);
  for (const rank of ranks) for (let sum = 2 * statistic; sum >= 2 * rank; sum--) ways[sum] += ways[sum - 2 * rank];
  return total(ways) / 2 ** ranks.length;
}

/** The normal distribution's mass above z ≥ 0: by its series near the middle, and by Laplace's fraction further out. */
function normalTail(z: number): number {
  const density = Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
  let series = 1;
  let fraction = z;
  for (let k = 100; k > 0; k--) [series, fraction] = [1 + (series * z * z) / (2 * k + 1), z + k / fraction];
  return z < 3 ? 0.5 - density * z * series : density / fraction;
}

/**
 * Wilcoxon's signed-rank test of paired differences. Zeros are dropped. It is exact, ties included, for up to 50
 * others, and beyond that normal, with the variance corrected for ties and no correction for continuity.
 */
export function wilcoxon(paired: readonly number[]): SignedRankTest {
  const differences = paired.filter((difference) => difference !== 0);
  const ranks = ranksOf(differences);
  const all = total(ranks);
  const positive = total(ranks.filter((_, at) => differences[at] > 0));
  const statistic = Math.min(positive, all - positive);
  const deviation = Math.sqrt(total(ranks.map((rank) => rank * rank))) / 2;
  const tail = ranks.length <= MOST_EXACT ? exactTail(ranks, statistic) : normalTail((all / 2 - statistic) / deviation);
  return { statistic, p: Math.min(1, 2 * tail) };
}

/** Holm's correction of p-values for how many there are, in their own order. */
export function holm(ps: readonly number[]): number[] {
  const corrected = new Array<number>(ps.length);
  let least = 0;
  for (const [place, at] of [...ps.keys()].sort((a, b) => ps[a] - ps[b]).entries()) {
    least = Math.min(1, Math.max(least, ps[at] * (ps.length - place)));
    corrected[at] = least;
  }
  return corrected;
}
