// How long work takes on each back end, well enough to choose between them. docs/method.md says how the rates were
// measured; `auto` corrects them by what it sees on the machine at hand.
import { chainPosts, countPosts, type Processor, type SumJob } from "./backend.js";
import { postWidth } from "./link-models.js";
import type { FixedGraph, Links, Method, Space } from "./types.js";

/** A call's work, in units whose cost is steady. A term is one coordinate of one link. */
export interface Work {
  /** Terms visited one by one, TransMS's counting double. */
  terms: number;
  /** Coordinates of posts that are sorted or searched for, weighted by model. */
  keys: number;
  /** Numbers read or written once. */
  numbers: number;
  /** Multiplications that turn TuckER's core and heads into a dot product. */
  mixes: number;
  jobs: number;
}

const NO_POSTS = new Float32Array();
const NO_WORK: Work = { terms: 0, keys: 0, numbers: 0, mixes: 0, jobs: 0 };

/** Nanoseconds a unit: on one AVX2 core, and on a data-centre GPU from host to host. `call` is in milliseconds. */
const RATES = {
  cpu: { terms: 0.027, keys: 30, numbers: 1.5, mixes: 0.1, jobs: 3000, call: 0 },
  gpu: { terms: 0.00007, keys: 0.6, numbers: 1.2, mixes: 0.01, jobs: 40_000, call: 2 },
};

const KEY_WEIGHTS = { transe: 1, transd: 1.7, transms: 1.15, tucker: 0, rotate: 1.6 };

function ms(work: Work, rates: (typeof RATES)["cpu"]): number {
  const ns = work.terms * rates.terms + work.keys * rates.keys + work.numbers * rates.numbers;
  return rates.call + (ns + work.mixes * rates.mixes + work.jobs * rates.jobs) / 1e6;
}

export function nativeMs(work: Work, threads: number): number {
  return ms(work, RATES.cpu) / threads;
}

export function webgpuMs(work: Work): number {
  return ms(work, RATES.gpu);
}

function termsALink({ model, dim }: Space): number {
  return model === "transms" ? 2 * dim : dim;
}

function mixesOf({ model, dim }: Space, heads: number, relations: number): number {
  return model === "tucker" ? relations * dim * dim * (heads + 4 * dim) : 0;
}

function addJob(work: Work, job: SumJob, method: Method, held: boolean): Work {
  const { graph } = job;
  const heads = countPosts(graph, job.heads);
  const chain = countPosts(graph, chainPosts(job) ?? NO_POSTS);
  const tails = graph.knownStances.length + chain;
  const posts = heads + (held ? 0 : tails - (job.chain === "heads" ? chain : 0));
  // RotatE turns a head, so a post has other keys as a head than as a tail.
  const sortedTwice = graph.model === "rotate" && job.chain === "heads" ? 0.6 * heads : 0;
  // TransMS visits a pair of a batch once for both its posts.
  const mirrored = graph.model === "transms" && job.chain === "heads" && heads >= 256 ? 0.35 * heads : 0;
  // Heads fill whole vectors.
  if (method === "tiled") work.terms += 2 * termsALink(graph) * Math.max(heads, 24) * (tails - mirrored);
  else work.keys += KEY_WEIGHTS[graph.model] * graph.dim * (posts + sortedTwice + 32);
  work.numbers += posts * (postWidth(graph.model, graph.dim) + 3);
  work.mixes += mixesOf(graph, heads, 2);
  work.jobs += 1;
  return work;
}

export function workOfSums(jobs: readonly SumJob[], held: boolean): Work {
  return jobs.reduce((work, job) => addJob(work, job, job.method, held), { ...NO_WORK });
}

export function workOfHolding(graph: FixedGraph): Work {
  const numbers = graph.known.length + (graph.pool?.length ?? 0);
  return { ...NO_WORK, keys: KEY_WEIGHTS[graph.model] * numbers, numbers, mixes: mixesOf(graph, 0, 2), jobs: 1 };
}

/** The work of `score`, or with `k` of `topK`. */
export function workOfLinks(links: Links, k?: number): Work {
  const heads = countPosts(links, links.heads);
  const tails = countPosts(links, links.tails);
  return {
    terms: 1.5 * termsALink(links) * heads * tails,
    keys: k ? heads * k * Math.log2(2 * tails) : 0,
    numbers: links.heads.length + links.tails.length + heads * (k ? 2 * k : tails),
    mixes: mixesOf(links, heads, 1),
    jobs: 1,
  };
}

/** What a GPU's few dozen dispatches for a sort take, however little there is to sort. */
const GPU_SORT_MS = 0.3;

export function quickerMethod(job: SumJob, processor: Processor, held: boolean): Method {
  if (processor === "reference") return "tiled";
  const time = (method: Method): number => ms(addJob({ ...NO_WORK }, job, method, held), RATES[processor]);
  return time("sorted") + (processor === "gpu" ? GPU_SORT_MS : 0) < time("tiled") ? "sorted" : "tiled";
}
