// How far an engine is from float64 on a graph too large for the reference to do whole.
import { countPosts } from "./backend.js";
import { linkScore, post } from "./js.js";
import type { Engine, Graph, Method } from "./types.js";

/** One post's level 1 for each stance, and its mean link to the other unknown posts, in float64. */
export interface ExactRow {
  row: number;
  accept: number;
  reject: number;
  link: number;
}

/** `rows` evenly spaced unknown posts, worked out pair by pair. */
export function exactRows(graph: Graph, rows: number): ExactRow[] {
  const count = countPosts(graph, graph.unknown);
  const known = graph.knownStances.length;
  const scores = [linkScore(graph, graph.agree), linkScore(graph, graph.disagree)];
  return Array.from({ length: Math.min(rows, count) }, (_, i) => {
    const exact = { row: Math.floor(((i + 0.5) * count) / Math.min(rows, count)), accept: 0, reject: 0, link: 0 };
    const f = scores.map((score) => score(post(graph, graph.unknown, exact.row)));
    for (const [j, stance] of graph.knownStances.entries()) {
      exact.accept += f[stance](post(graph, graph.known, j)) / known;
      exact.reject += f[1 - stance](post(graph, graph.known, j)) / known;
    }
    for (let j = 0; j < count; j++) {
      const z = post(graph, graph.unknown, j);
      if (j !== exact.row) exact.link += (f[0](z) + f[1](z)) / (2 * (count - 1));
    }
    return exact;
  });
}

/**
 * The largest error among the rows, as a share of the largest score, and that of Accept minus Reject as a share of the
 * largest gap. Chains of one and two links take in every sum that longer ones use. The graph needs two unknown posts.
 */
export async function sampledError(
  engine: Engine,
  graph: Graph,
  method: Method | "auto",
  rows: readonly ExactRow[],
): Promise<{ score: number; gap: number }> {
  const one = await engine.acs({ ...graph, pool: undefined, maxChain: 1 }, { method });
  const two = await engine.acs({ ...graph, pool: undefined, maxChain: 2 }, { method });
  const total = one.accept.reduce((sum, value, i) => sum + (value + one.reject[i]) / 2, 0);
  const scores: [actual: number, exact: number][] = [];
  const gaps: [actual: number, exact: number][] = [];
  for (const { row, accept, reject, link } of rows) {
    const second = (total - (accept + reject) / 2) / (one.accept.length - 1) + link;
    scores.push([one.accept[row], accept], [one.reject[row], reject], [two.accept[row], (accept + second) / 2]);
    gaps.push([2 * (two.accept[row] - two.reject[row]), accept - reject]);
  }
  return { score: relativeError(scores), gap: relativeError(gaps) };
}

function relativeError(pairs: readonly [actual: number, exact: number][]): number {
  const largest = pairs.reduce((most, [, exact]) => Math.max(most, Math.abs(exact)), Number.MIN_VALUE);
  return pairs.reduce((most, [actual, exact]) => Math.max(most, Math.abs(actual - exact)), 0) / largest;
}
