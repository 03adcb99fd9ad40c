import type { Steps } from "../base/pace.js";
import { postWidth } from "./link-models.js";
import type { BackendName, CallOptions, FixedGraph, Links, Method, Space, TopK } from "./types.js";

/** Where chains go from a head: nowhere, to the graph's pool, or to the job's other heads. */
export const CHAINS = ["none", "pool", "heads"] as const;
export type Chain = (typeof CHAINS)[number];

/** What a back end runs on, as far as its costs go. The reference can only visit every pair. */
export type Processor = "cpu" | "gpu" | "reference";

export interface SumJob {
  graph: FixedGraph;
  /** Which of the call's graphs it belongs to. */
  index: number;
  heads: Float32Array;
  chain: Chain;
  method: Method;
}

/**
 * Three sums of link scores for each head. With A and R the sums over known posts that speak for Accept and for Reject
 * (equation 3), they are A + R, A − R, and the sum over the chain's posts under both relations. A − R decides the stance
 * and can be tiny, so it is kept apart from the large parts.
 */
export type LinkSums = Float32Array | Float64Array;

/** The first and the third link sum, each added up over all of a job's heads. */
export interface Totals {
  level: number;
  link: number;
}

/** The link sums of `count` heads of a job, from head `first` on. They start at `sums[at]`. */
export interface Rows {
  job: SumJob;
  first: number;
  count: number;
  sums: LinkSums;
  at: number;
  /** Needed unless these are all the job's heads. */
  totals?: Totals;
}

export interface SumOptions extends CallOptions {
  /** Takes results, a graph's jobs in their order. When it resolves, their memory is the back end's again. */
  deliver(rows: Iterable<Rows>): Promise<void>;
  /** Called when the back end has handed its work over, and leaves this thread free for a while. */
  onWait?: () => void;
}

/** A graph's known posts and pool, worked on once. */
export interface HeldGraph {
  linkSums(job: SumJob, options: SumOptions): Promise<void>;
  release(): void;
}

/**
 * What a back end does. Its input is checked and none of it is empty, except that `linkSums` checks the values of its
 * posts itself, before any long work, and throws an `InputError`. Other failures are `BackendError`s.
 */
export interface Backend {
  readonly name: BackendName;
  readonly processor: Processor;
  linkSums(jobs: readonly SumJob[], options: SumOptions): Promise<void>;
  hold(graph: FixedGraph, options: CallOptions): Promise<HeldGraph>;
  score(links: Links, options: CallOptions): Promise<Float32Array>;
  topK(links: Links, k: number, options: CallOptions): Promise<TopK>;
  close(): Promise<void>;
}

/** How often a back end that works elsewhere reports its progress. */
export const PROGRESS_MS = 50;

export function countPosts(space: Space, posts: Float32Array): number {
  return posts.length / postWidth(space.model, space.dim);
}

export function countHeads(jobs: readonly SumJob[]): number {
  return jobs.reduce((sum, job) => sum + countPosts(job.graph, job.heads), 0);
}

/** The rows of jobs whose sums lie one after another. */
export function* wholeRows(jobs: readonly SumJob[], sums: LinkSums): Iterable<Rows> {
  let at = 0;
  for (const job of jobs) {
    const count = countPosts(job.graph, job.heads);
    yield { job, first: 0, count, sums, at };
    at += 3 * count;
  }
}

/** Room for the result of `topK`. Zeroing reused memory can take milliseconds, so there is a pause after each array. */
export function* emptyTopK(links: Links, k: number): Steps<TopK> {
  const indices = new Uint32Array(countPosts(links, links.heads) * k);
  yield;
  const scores = new Float32Array(indices.length);
  yield;
  return { indices, scores };
}

/** The posts that a job's chains go to. */
export function chainPosts(job: SumJob): Float32Array | undefined {
  if (job.chain === "heads") return job.heads;
  return job.chain === "pool" ? job.graph.pool : undefined;
}

/** Rejects as soon as `signal` fires, and leaves `work` to wind down by itself. */
export function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}
