// Which link sums a graph needs. A job's method is set once the back end is known.
import { type Chain, countPosts, type SumJob } from "./backend.js";
import type { FixedGraph, Graph } from "./types.js";

export function unknownJob(graph: FixedGraph, unknown: Float32Array, index = 0): SumJob {
  let chain: Chain = graph.pool ? "pool" : "heads";
  if (graph.maxChain === 1 || (chain === "heads" && countPosts(graph, unknown) < 2)) chain = "none";
  return { graph, index, heads: unknown, chain, method: "tiled" };
}

/** The job for the pool's own levels, if chains need them. */
export function poolJob(graph: FixedGraph, index = 0): SumJob | undefined {
  if (!graph.pool || graph.maxChain === 1) return undefined;
  return { graph, index, heads: graph.pool, chain: "heads", method: "tiled" };
}

export function isPoolJob({ graph, chain }: SumJob): boolean {
  return chain === "heads" && graph.pool !== undefined;
}

export function graphJobs(graphs: readonly Graph[]): SumJob[] {
  const jobs: SumJob[] = [];
  for (const [index, graph] of graphs.entries()) {
    if (graph.unknown.length === 0) continue;
    const pool = poolJob(graph, index);
    if (pool) jobs.push(pool);
    jobs.push(unknownJob(graph, graph.unknown, index));
  }
  return jobs;
}
