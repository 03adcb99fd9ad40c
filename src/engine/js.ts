// The reference back end: table 2 and equations 1 to 4 as printed, in float64, a pair at a time.

import { meter, pace, type Steps } from "../base/pace.js";
import {
  type Backend,
  chainPosts,
  countHeads,
  countPosts,
  emptyTopK,
  type LinkSums,
  type SumJob,
  wholeRows,
} from "./backend.js";
import { checkGraphValues } from "./check.js";
import { postWidth } from "./link-models.js";
import type { CallOptions, Links, Space, TopK } from "./types.js";

type Vector = Float32Array;
type LinkScore = (x: Vector) => (z: Vector) => number;

function sum(count: number, term: (i: number) => number): number {
  let total = 0;
  for (let i = 0; i < count; i++) total += term(i);
  return total;
}

/** The score f(x, r, z) of table 2, for one relation. */
export function linkScore({ model, dim, core = new Float32Array() }: Space, r: Vector): LinkScore {
  const distance = (gap: (k: number) => number): number => -sum(dim, (k) => Math.abs(gap(k)));
  switch (model) {
    case "transe":
      return (x) => (z) => distance((k) => x[k] - z[k] + r[k]);
    case "transd":
      return (x) => (z) => {
        const lean = sum(dim, (k) => x[dim + k] * x[k] - z[dim + k] * z[k]);
        return distance((k) => x[k] - z[k] + r[dim + k] * lean + r[k]);
      };
    case "transms":
      return (x) => (z) =>
        distance((k) => -Math.tanh(z[k] * r[k]) * x[k] + r[k] + r[dim] * x[k] * z[k] - Math.tanh(x[k] * r[k]) * z[k]);
    case "tucker": {
      const mixed = new Float64Array(dim * dim).map((_, at) =>
        sum(dim, (j) => core[(Math.floor(at / dim) * dim + j) * dim + (at % dim)] * r[j]),
      );
      return (x) => {
        const head = new Float64Array(dim).map((_, k) => sum(dim, (i) => x[i] * mixed[i * dim + k]));
        return (z) => sum(dim, (k) => head[k] * z[k]);
      };
    }
    case "rotate": {
      const half = dim / 2;
      const cos = Float64Array.from(r, Math.cos);
      const sin = Float64Array.from(r, Math.sin);
      const real = (x: Vector, k: number): number => x[k] * cos[k] - x[half + k] * sin[k];
      const imaginary = (x: Vector, k: number): number => x[k] * sin[k] + x[half + k] * cos[k];
      return (x) => (z) => distance((k) => (k < half ? real(x, k) : imaginary(x, k - half)) - z[k]);
    }
  }
}

export function post(space: Space, posts: Float32Array, index: number): Vector {
  const width = postWidth(space.model, space.dim);
  return posts.subarray(index * width, (index + 1) * width);
}

/** Says when to pause, if called for every pair. */
function pairMeter({ model, dim }: Space): () => boolean {
  const due = meter();
  return () => due(16 * (model === "tucker" ? dim * dim : dim));
}

function* linkSums(jobs: readonly SumJob[], { onProgress }: CallOptions): Steps<LinkSums> {
  const sums = new Float64Array(3 * countHeads(jobs));
  for (const { graph, heads } of jobs) yield* checkGraphValues(graph, heads);
  let row = 0;
  for (const job of jobs) {
    const { graph, heads } = job;
    const scores = [linkScore(graph, graph.agree), linkScore(graph, graph.disagree)];
    const chain = chainPosts(job) ?? new Float32Array();
    const due = pairMeter(graph);
    for (let i = 0; i < countPosts(graph, heads); i++, row++) {
      const f = scores.map((score) => score(post(graph, heads, i)));
      let [accept, reject, chained] = [0, 0, 0];
      for (const [j, stance] of graph.knownStances.entries()) {
        const y = post(graph, graph.known, j);
        accept += f[stance](y);
        reject += f[1 - stance](y);
        if (due()) yield;
      }
      for (let j = 0; j < countPosts(graph, chain); j++) {
        const z = post(graph, chain, j);
        if (job.chain === "pool" || j !== i) chained += f[0](z) + f[1](z);
        if (due()) yield;
      }
      sums.set([accept + reject, accept - reject, chained], 3 * row);
      onProgress?.((3 * (row + 1)) / sums.length);
    }
    yield;
  }
  return sums;
}

/** Hands each head's row of scores to `take`. */
function* eachRow(links: Links, { onProgress }: CallOptions, take: (head: number, row: Vector) => void): Steps {
  const score = linkScore(links, links.relation);
  const heads = countPosts(links, links.heads);
  const row = new Float32Array(countPosts(links, links.tails));
  const due = pairMeter(links);
  for (let i = 0; i < heads; i++) {
    const f = score(post(links, links.heads, i));
    for (let j = 0; j < row.length; j++) {
      row[j] = f(post(links, links.tails, j));
      if (due()) yield;
    }
    take(i, row);
    onProgress?.((i + 1) / heads);
  }
}

function* score(links: Links, options: CallOptions): Steps<Float32Array> {
  const matrix = new Float32Array(countPosts(links, links.heads) * countPosts(links, links.tails));
  yield* eachRow(links, options, (head, row) => matrix.set(row, head * row.length));
  return matrix;
}

function* topK(links: Links, k: number, options: CallOptions): Steps<TopK> {
  const best = yield* emptyTopK(links, k);
  yield* eachRow(links, options, (head, row) => {
    const bar = row.toSorted()[row.length - k];
    const order = [...row.keys()].filter((j) => row[j] >= bar).sort((a, b) => row[b] - row[a] || a - b);
    for (let place = 0; place < k; place++) {
      best.indices[head * k + place] = order[place];
      best.scores[head * k + place] = row[order[place]];
    }
  });
  return best;
}

export const jsBackend: Backend = {
  name: "js",
  processor: "reference",
  linkSums: async (jobs, options) =>
    options.deliver(wholeRows(jobs, await pace(linkSums(jobs, options), options.signal))),
  hold: async () => ({ linkSums: (job, options) => jsBackend.linkSums([job], options), release() {} }),
  score: (links, options) => pace(score(links, options), options.signal),
  topK: (links, k, options) => pace(topK(links, k, options), options.signal),
  async close() {},
};
