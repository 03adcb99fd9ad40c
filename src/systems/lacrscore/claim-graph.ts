// A claim's graph of known posts (SMKG) in one view, on the engine.

import { groupBy, mean } from "../../base/lists.js";
import type { Acs, Engine, Graph } from "../../engine/types.js";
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

/** Some stored posts, as the engine takes them. */
interface Members {
  /** Among the stored posts. */
  places: number[];
  embeddings: Float32Array;
  stances: Uint8Array;
}

/**
 * Gives each claim's known posts and its pool. A claim that has too few of its own borrows a sample of all claims'
 * posts. All that borrow share one copy, so memory is bounded by the model and not by the claims that it meets.
 */
function membersOf({ posts }: Graphs, view: View): (claim: number) => { known: Members; pool: Members } {
  // Hashes are as good as random, and give the same sample whatever the posts' order.
  const sample = (places: number[]): number[] =>
    places
      .toSorted((a, b) => Number(posts[a].hash > posts[b].hash) - Number(posts[a].hash < posts[b].hash))
      .slice(0, SAMPLE);
  const withStance = (places: number[]): number[] => places.filter((at) => posts[at].truth !== NONE);
  const gather = (places: number[], stanceOf: (at: number) => number): Members => ({
    places,
    embeddings: takeRows(view.posts, places).data,
    stances: Uint8Array.from(places, stanceOf),
  });
  const asKnown = (places: number[]): Members => gather(places, (at) => posts[at].truth);
  // A link to the pool is the mean of both relations, so any stance will do there.
  const asPool = (places: number[]): Members => gather(sample(places), () => 0);
  const inGraphs = [...posts.keys()].filter((at) => posts[at].role !== "dev");
  const borrowed = { known: asKnown(sample(withStance(inGraphs))), pool: asPool(inGraphs) };
  const byClaim = groupBy(inGraphs, (at) => posts[at].claim);
  const gathered = new Map<number, typeof borrowed>();
  return (claim) => {
    const own = byClaim.get(claim);
    if (!own) return borrowed;
    let members = gathered.get(claim);
    if (members) return members;
    const known = withStance(own);
    members = {
      known: known.length > 0 ? asKnown(known) : borrowed.known,
      pool: own.length > 1 ? asPool(own) : borrowed.pool,
    };
    gathered.set(claim, members);
    return members;
  };
}

/** It holds a few numbers of its own, and nothing on the engine. */
export interface ClaimGraph {
  /** For each post: its scores for Accept and for Reject, from ACS*, and the threshold that they must pass. */
  scores(unknown: Float32Array): Promise<number[][]>;
  /** For each post, the `count` known posts that it agrees with most, as places among the stored posts. */
  closest(unknown: Float32Array, count: number): Promise<{ place: number; score: number }[][]>;
}

function middles({ accept, reject }: Acs): number[] {
  return Array.from(accept, (score, at) => (score + reject[at]) / 2);
}

function leads({ accept, reject }: Acs): number[] {
  return Array.from(accept, (score, at) => (score - reject[at]) / 2);
}

/** Gives the graph of any claim in one view. */
export function claimGraphs(
  engine: Engine,
  state: Graphs,
  view: View,
): (claim: number, relations: Relations) => ClaimGraph {
  const { model, dim, maxChain, chains } = state;
  const space = { model, dim, core: view.head[CORE]?.data };
  const width = view.posts.dims[1];
  const members = membersOf(state, view);

  return (claim, { agree, disagree, threshold }) => {
    const { known, pool } = members(claim);
    const oneHop = (to: Members, unknown: Float32Array): Graph => {
      return { ...space, agree, disagree, known: to.embeddings, knownStances: to.stances, unknown, maxChain: 1 };
    };
    const direct = (to: Members, unknown: Float32Array): Promise<Acs> => engine.acs(oneHop(to, unknown), ONE_METHOD);

    // ACS* is a mean over L hops, and only the first tells Accept from Reject. So their gap is stretched back by L, and
    // what they share is moved to where it lies without chains, on average. One threshold and one scale then serve any L.
    const toScores = (shared: number[], lead: number[], length = 1, shift = 0): number[][] =>
      shared.map((middle, at) => {
        // The paper sets the larger ACS* itself against the threshold, so there both parts keep one scale.
        const moved = (view.kind === "paper" ? length : 1) * (middle - shift);
        return [moved + lead[at], moved - lead[at], threshold];
      });

    // Each later hop adds the post's mean link to the pool, and a term that all posts have in common. The shift takes
    // that term away again, so it is left out, and the pool's links among themselves are never needed.
    async function throughPool(unknown: Float32Array, first: Acs): Promise<number[]> {
      const links = middles(await direct(pool, unknown));
      return middles(first).map((middle, at) => (middle + (maxChain - 1) * links[at]) / maxChain);
    }

    let chainShift: number | undefined;
    async function measureShift(): Promise<number> {
      const probes = pool.embeddings.subarray(0, PROBES * width);
      const first = await direct(known, probes);
      const chained =
        chains === "pool"
          ? await throughPool(probes, first)
          : middles(await engine.acs({ ...oneHop(known, probes), pool: pool.embeddings, maxChain }, ONE_METHOD));
      return mean(chained) - mean(middles(first));
    }

    return {
      async scores(unknown) {
        if (maxChain > 1) chainShift ??= await measureShift();
        if (chains === "batch") {
          const acs = await engine.acs({ ...oneHop(known, unknown), maxChain });
          if (unknown.length === width) return toScores(middles(acs), leads(acs));
          return toScores(
            middles(acs),
            leads(acs).map((lead) => maxChain * lead),
            maxChain,
            chainShift,
          );
        }
        const first = await direct(known, unknown);
        const shared = maxChain > 1 ? await throughPool(unknown, first) : middles(first);
        return toScores(shared, leads(first), maxChain, chainShift);
      },
      async closest(unknown, count) {
        const k = Math.min(count, known.places.length);
        const links = { ...space, relation: agree, heads: unknown, tails: known.embeddings };
        const { indices, scores } = await engine.topK(links, k);
        return Array.from({ length: unknown.length / width }, (_, post) =>
          Array.from({ length: k }, (_, rank) => ({
            place: known.places[indices[post * k + rank]],
            score: scores[post * k + rank],
          })),
        );
      },
    };
  };
}
