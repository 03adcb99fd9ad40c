// From link sums to ACS* (equations 3 to 5), in float64.
//
// Write m for a post's level 1, averaged over both stances, and s for its mean link to the chain's posts. Equation 4
// gives both stances the same level l: s plus the mean of the other posts' level l − 1. That recursion is linear, so
// the sum of all L levels is a·m + b·s + c, with the same a, b and c for the whole batch.

import { inSlices, SLICE, type Steps } from "../base/pace.js";
import { countPosts, type LinkSums, type Rows, type SumJob, type Totals } from "./backend.js";
import type { Acs } from "./types.js";

/** The means of m and s over some posts. Their mean level l is `level + (l − 1) · link`. */
export interface Means {
  level: number;
  link: number;
}

/** The sum of levels 1 to L, as `level · m + link · s + shared`. */
interface Weights {
  level: number;
  link: number;
  shared: number;
}

function addRows(totals: Totals, sums: LinkSums, from: number, to: number): void {
  let level = 0;
  let link = 0;
  for (let i = from; i < to; i += 3) {
    level += sums[i];
    link += sums[i + 2];
  }
  totals.level += level;
  totals.link += link;
}

/** The means over all heads of a job that chains through them. */
export function* meansOf({ job, count, sums, at, totals }: Rows): Steps<Means> {
  const all = totals ?? { level: 0, link: 0 };
  if (!totals) yield* inSlices(count, SLICE, (from, to) => addRows(all, sums, at + 3 * from, at + 3 * to));
  const heads = countPosts(job.graph, job.heads);
  return { level: all.level / (2 * job.graph.knownStances.length * heads), link: all.link / (2 * (heads - 1) * heads) };
}

/** Level l of a post is its own s plus the pool's mean level l − 1. */
function throughPool(pool: Means, maxChain: number): Weights {
  const hops = maxChain - 1;
  return { level: 1, link: hops, shared: hops * pool.level + ((hops * (hops - 1)) / 2) * pool.link };
}

/** A post is left out of its own mean, so at each hop its distance from the batch's mean comes back times `echo`. */
function throughBatch(batch: Means, count: number, maxChain: number): Weights {
  const hops = maxChain - 1;
  const echo = -1 / (count - 1);
  const level = (echo * (1 - echo ** hops)) / (1 - echo);
  const link = (hops - level) / (1 - echo);
  const shared = (hops - level) * batch.level + ((hops * maxChain) / 2 - link) * batch.link;
  return { level: 1 + level, link, shared };
}

/** ACS* as `level` and `link` times a post's first and third sum, plus `shared`, plus or minus `gap` times its second. */
interface Mix extends Weights {
  gap: number;
}

function mixOf({ graph, heads, chain }: SumJob, means: Means | undefined): Mix {
  const { maxChain, pool, knownStances } = graph;
  if (chain === "none" || !means) {
    const gap = 1 / (2 * knownStances.length);
    return { level: gap, link: 0, shared: 0, gap };
  }
  const count = countPosts(graph, chain === "pool" && pool ? pool : heads);
  const weights = chain === "pool" ? throughPool(means, maxChain) : throughBatch(means, count, maxChain);
  const gap = 1 / (2 * knownStances.length * maxChain);
  const link = weights.link / (2 * (chain === "pool" ? count : count - 1) * maxChain);
  return { level: weights.level * gap, link, shared: weights.shared / maxChain, gap };
}

function writeRows(rows: Rows, { level, link, shared, gap }: Mix, out: Acs, from: number, to: number): void {
  const { sums, first } = rows;
  const { accept, reject } = out;
  for (let i = first + from, at = rows.at + 3 * from; i < first + to; i++, at += 3) {
    const both = level * sums[at] + link * sums[at + 2] + shared;
    const half = gap * sums[at + 1];
    accept[i] = both + half;
    reject[i] = both - half;
  }
}

/** Writes the rows' ACS*. Chains through a pool need its means. */
export function* writeAcs(rows: Rows, pool: Means | undefined, out: Acs): Steps {
  const mix = mixOf(rows.job, rows.job.chain === "heads" ? yield* meansOf(rows) : pool);
  yield* inSlices(rows.count, SLICE, (from, to) => writeRows(rows, mix, out, from, to));
}
