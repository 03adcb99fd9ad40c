// A claim's graph of known posts (SMKG) in one view, on the engine.

import { groupBy, mean } from "../../base/lists.js";
import type { Acs, Engine, FixedGraph } from "../../engine/types.js";
import { NONE } from "../../evaluation/scores.js";
import { takeRows } from "../../tensor/tensor.js";
import { CORE, type Relations } from "./projection.js";
import type { Graphs, View } from "./state.js";

/** The most posts in a pool, or in the graph that a claim without known posts borrows from the others. */
const SAMPLE = 2048;
/** How many of the pool's posts tell what its chains add. */
const PROBES = 128;
/** Tiled sums are the same to the bit in any batch, so a resumed run writes the same file. Sorted ones are not. */
const ONE_METHOD = { method: "tiled" } as const;

/** Places among the stored posts. */
export interface Members {
  known: number[];
  pool: number[];
}

/** Gives each claim's members. A claim that has too few of its own borrows a sample of all claims' posts. */
export function membersOf({ posts }: Graphs): (claim: number) => Members {
  // Hashes are as good as random, and give the same sample whatever the posts' order.
  const sample = (places: number[]): number[] =>
    places
      .toSorted((a, b) => Number(posts[a].hash > posts[b].hash) - Number(posts[a].hash < posts[b].hash))
      .slice(0, SAMPLE);
  const withStance = (places: number[]): number[] => places.filter((at) => posts[at].truth !== NONE);
  const inGraphs = [...posts.keys()].filter((at) => posts[at].role !== "dev");
  const byClaim = groupBy(inGraphs, (at) => posts[at].claim);
  const borrowed = { known: sample(withStance(inGraphs)), pool: sample(inGraphs) };
  return (claim) => {
    const own = byClaim.get(claim) ?? [];
    const known = withStance(own);
    return { known: known.length > 0 ? known : borrowed.known, pool: own.length > 1 ? sample(own) : borrowed.pool };
  };
}

export interface ClaimGraph {
  /** For each post: its scores for Accept and for Reject, from ACS*, and the threshold that they must pass. */
  scores(unknown: Float32Array): Promise<number[][]>;
  /** For each post, the `count` known posts that it agrees with most, as places among the stored posts. */
  closest(unknown: Float32Array, count: number): Promise<{ place: number; score: number }[][]>;
  close(): void;
}

export async function openClaimGraph(
  engine: Engine,
  state: Graphs,
  view: View,
  { agree, disagree, threshold }: Relations,
  members: Members,
): Promise<ClaimGraph> {
  const { model, dim, maxChain, chains } = state;
  const [space, width] = [{ model, dim, core: view.head[CORE]?.data }, view.posts.dims[1]];
  const known = takeRows(view.posts, members.known).data;
  const knownStances = Uint8Array.from(members.known, (at) => state.posts[at].truth);
  const graph: FixedGraph = { ...space, agree, disagree, known, knownStances, maxChain };
  const pool = maxChain > 1 ? takeRows(view.posts, members.pool).data : undefined;
  const prepared = await engine.prepare({ ...graph, pool }, ONE_METHOD);

  // ACS* is a mean over L hops, and only the first tells Accept from Reject. So their gap is stretched back by L, and
  // what they share is moved to where it lies without chains, on average. One threshold and one scale then serve any L.
  const middle = ({ accept, reject }: Acs, at: number): number => (accept[at] + reject[at]) / 2;
  let chainShift = 0;
  if (pool) {
    const unknown = pool.slice(0, PROBES * width);
    const [chained, direct] = [
      await prepared.acs(unknown, ONE_METHOD),
      await engine.acs({ ...graph, unknown, maxChain: 1 }, ONE_METHOD),
    ];
    chainShift = mean(Array.from(chained.accept, (_, at) => middle(chained, at) - middle(direct, at)));
  }
  const toScores = (acs: Acs, length: number, shift: number): number[][] =>
    Array.from(acs.accept, (accept, at) => {
      // The paper sets the larger ACS* itself against the threshold, so there both parts keep one scale.
      const shared = (view.kind === "paper" ? length : 1) * (middle(acs, at) - shift);
      const lead = (length * (accept - acs.reject[at])) / 2;
      return [shared + lead, shared - lead, threshold];
    });

  return {
    async scores(unknown) {
      const acs = await (chains === "pool" ? prepared.acs(unknown, ONE_METHOD) : engine.acs({ ...graph, unknown }));
      const hasChains = chains === "pool" || unknown.length > width;
      return hasChains ? toScores(acs, maxChain, chainShift) : toScores(acs, 1, 0);
    },
    async closest(unknown, count) {
      const k = Math.min(count, members.known.length);
      const { indices, scores } = await engine.topK({ ...space, relation: agree, heads: unknown, tails: known }, k);
      return Array.from({ length: unknown.length / width }, (_, post) =>
        Array.from({ length: k }, (_, rank) => ({
          place: members.known[indices[post * k + rank]],
          score: scores[post * k + rank],
        })),
      );
    },
    close: () => prepared.close(),
  };
}
