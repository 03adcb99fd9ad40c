// From link sums to ACS* (equations 3 to 5), in float64.
//
// Write m for a post's level 1, averaged over both stances, and s for its mean link to the chain's posts. Equation 4
// gives both stances the same level l: s plus the mean of the other posts' level l − 1. That recursion is linear, so
// the sum of all L levels is a·m + b·s + c, with the same a, b and c for the whole batch.
import type { LinkSums } from "./backend.js";
import { inSlices, SLICE, type Steps } from "./pace.js";
import type { Acs } from "./types.js";

/** One job's rows of the link sums, with the number of posts that each sum ran over. */
export interface Rows {
  sums: LinkSums;
  first: number;
  count: number;
  known: number;
  chain: number;
}

/** The means of m and s over some posts. Their mean level l is `level + (l − 1) · link`. */
export interface Means {
  level: number;
  link: number;
}

/** The sum of levels 1 to L, as `level · m + link · s + shared`. */
export interface Weights {
  level: number;
  link: number;
  shared: number;
}

export const NO_CHAINS: Weights = { level: 1, link: 0, shared: 0 };

function addRows(totals: Means, sums: LinkSums, from: number, to: number): void {
  let level = 0;
  let link = 0;
  for (let i = 3 * from; i < 3 * to; i += 3) {
    level += sums[i];
    link += sums[i + 2];
  }
  totals.level += level;
  totals.link += link;
}

export function* meansOf({ sums, first, count, known, chain }: Rows): Steps<Means> {
  const totals = { level: 0, link: 0 };
  yield* inSlices(count, SLICE, (from, to) => addRows(totals, sums, first + from, first + to));
  return { level: totals.level / (2 * known * count), link: totals.link / (2 * chain * count) };
}

/** Level l of a post is its own s plus the pool's mean level l − 1. */
export function throughPool(pool: Means, maxChain: number): Weights {
  const hops = maxChain - 1;
  return { level: 1, link: hops, shared: hops * pool.level + ((hops * (hops - 1)) / 2) * pool.link };
}

/** A post is left out of its own mean, so at each hop its distance from the batch's mean comes back times `echo`. */
export function throughBatch(batch: Means, count: number, maxChain: number): Weights {
  const hops = maxChain - 1;
  const echo = -1 / (count - 1);
  const level = (echo * (1 - echo ** hops)) / (1 - echo);
  const link = (hops - level) / (1 - echo);
  const shared = (hops - level) * batch.level + ((hops * maxChain) / 2 - link) * batch.link;
  return { level: 1 + level, link, shared };
}

function writeRows(rows: Rows, weights: Weights, maxChain: number, out: Acs, from: number, to: number): void {
  const { sums, first } = rows;
  const { accept, reject } = out;
  const gap = 1 / (2 * rows.known * maxChain);
  const level = weights.level * gap;
  const link = weights.link === 0 ? 0 : weights.link / (2 * rows.chain * maxChain);
  const shared = weights.shared / maxChain;
  for (let i = from, at = 3 * (first + from); i < to; i++, at += 3) {
    const both = level * sums[at] + link * sums[at + 2] + shared;
    const half = gap * sums[at + 1];
    accept[i] = both + half;
    reject[i] = both - half;
  }
}

export function writeAcs(rows: Rows, weights: Weights, maxChain: number, out: Acs): Steps {
  return inSlices(rows.count, SLICE, (from, to) => writeRows(rows, weights, maxChain, out, from, to));
}
