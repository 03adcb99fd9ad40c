// ACS from a back end's link sums: which sums a graph needs, and how they add up.
import { type Chain, countPosts, type LinkSums, type SumJob } from "./backend.js";
import { type Means, meansOf, NO_CHAINS, type Rows, throughBatch, throughPool, writeAcs } from "./chains.js";
import { meter, SLICE, type Steps } from "./pace.js";
import { prefault } from "./prefault.js";
import type { Acs, FixedGraph, Graph } from "./types.js";

/** The job for a graph's unknown posts. The method is set once the back end is known. */
export function unknownJob(graph: FixedGraph, unknown: Float32Array): SumJob {
  let chain: Chain = graph.pool ? "pool" : "heads";
  if (graph.maxChain === 1 || (chain === "heads" && countPosts(graph, unknown) < 2)) chain = "none";
  return { graph, heads: unknown, chain, method: "tiled" };
}

/** The job for the pool's own levels, if chains need them. */
export function poolJob(graph: FixedGraph): SumJob | undefined {
  return graph.pool && graph.maxChain > 1 ? { graph, heads: graph.pool, chain: "heads", method: "tiled" } : undefined;
}

/** The jobs of many graphs, in the order that `finishGraphs` reads their sums. */
export function graphJobs(graphs: readonly Graph[]): SumJob[] {
  const jobs: SumJob[] = [];
  for (const graph of graphs) {
    if (graph.unknown.length === 0) continue;
    const pool = poolJob(graph);
    if (pool) jobs.push(pool);
    jobs.push(unknownJob(graph, graph.unknown));
  }
  return jobs;
}

/** Room for each graph's scores. It is made while the back end works. */
export function* emptyResults(graphs: readonly Graph[]): Steps<Acs[]> {
  const results: Acs[] = [];
  const due = meter();
  for (const graph of graphs) {
    const count = countPosts(graph, graph.unknown);
    const acs = { accept: new Float64Array(count), reject: new Float64Array(count) };
    if (count > SLICE) yield* prefault([acs.accept, acs.reject]);
    results.push(acs);
    if (due(count + 500)) yield;
  }
  return results;
}

export function rowsOf(job: SumJob, sums: LinkSums, first: number): Rows {
  const { graph } = job;
  const count = countPosts(graph, job.heads);
  const chain = job.chain === "pool" && graph.pool ? countPosts(graph, graph.pool) : count - 1;
  return { sums, first, count, known: graph.knownStances.length, chain };
}

export function* finishJob(job: SumJob, rows: Rows, pool: Means | undefined, out: Acs): Steps {
  const { maxChain } = job.graph;
  if (job.chain === "none") return yield* writeAcs(rows, NO_CHAINS, 1, out);
  const weights = pool ? throughPool(pool, maxChain) : throughBatch(yield* meansOf(rows), rows.count, maxChain);
  yield* writeAcs(rows, weights, maxChain, out);
}

export function* finishGraphs(jobs: readonly SumJob[], sums: LinkSums, results: readonly Acs[]): Steps {
  const due = meter();
  let next = 0;
  let row = 0;
  const take = (): [SumJob, Rows] => {
    const job = jobs[next++];
    const rows = rowsOf(job, sums, row);
    row += rows.count;
    return [job, rows];
  };
  for (const out of results) {
    if (out.accept.length === 0) continue;
    const pool = jobs[next + 1]?.chain === "pool" ? yield* meansOf(take()[1]) : undefined;
    const [job, rows] = take();
    yield* finishJob(job, rows, pool, out);
    if (due(rows.count + 500)) yield;
  }
}
