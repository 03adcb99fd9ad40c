import { mean, total } from "../base/lists.js";
import { type Random, randomIndex, seeded } from "../base/random.js";
import { type Confusion, macroScores } from "./scores.js";

export type Interval = [low: number, high: number];

const RESAMPLES = 1000;
const TAIL = 0.025;

function emptyLike(confusion: Confusion): Confusion {
  return confusion.map((row) => row.map(() => 0));
}

/** As many posts as the claim has, drawn with replacement. `cells` holds each post's place in the matrix. */
function resample(cells: Uint8Array, into: Confusion[], random: Random): void {
  const counts = new Uint32Array(9);
  for (let draw = 0; draw < cells.length; draw++) counts[cells[randomIndex(cells.length, random)]]++;
  for (const confusion of into) {
    for (let cell = 0; cell < 9; cell++) confusion[Math.floor(cell / 3)][cell % 3] += counts[cell];
  }
}

function cellsOf(confusion: Confusion): Uint8Array {
  const counts = confusion.flat();
  const cells = new Uint8Array(total(counts));
  for (const cell of counts.keys()) cells.fill(cell, total(counts.slice(0, cell)));
  return cells;
}

function percentiles(values: number[]): Interval {
  const sorted = Float64Array.from(values).sort();
  return [sorted[Math.floor(TAIL * values.length)], sorted[Math.ceil((1 - TAIL) * values.length) - 1]];
}

/** 95% percentile intervals, resampling the posts within each claim. The same scores give the same intervals. */
export function bootstrapIntervals(byClaim: readonly Confusion[]): { macroF1: Interval; claimMeanF1: Interval } {
  const random = seeded("bootstrap");
  const cells = byClaim.map(cellsOf);
  const draws = Array.from({ length: RESAMPLES }, () => {
    const all = emptyLike(byClaim[0]);
    const claims = byClaim.map(emptyLike);
    for (const [at, claim] of claims.entries()) resample(cells[at], [claim, all], random);
    return { macro: macroScores(all).f1, claimMean: mean(claims.map((claim) => macroScores(claim).f1)) };
  });
  return {
    macroF1: percentiles(draws.map(({ macro }) => macro)),
    claimMeanF1: percentiles(draws.map(({ claimMean }) => claimMean)),
  };
}
