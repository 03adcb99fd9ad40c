import { LRUCache } from "lru-cache";
import { groupBy, indexOfLargest } from "../../base/lists.js";
import type { OnProgress } from "../../base/progress.js";
import type { CachedEncoder } from "../../encoder/running/recent-vectors.js";
import type { Engine } from "../../engine/types.js";
import { type Calibration, verdictOf } from "../../evaluation/calibration.js";
import { claimNumbering, NEW_CLAIM } from "../../language/claims.js";
import { STANCES } from "../../posts/types.js";
import { applyDense } from "../../tensor/layers.js";
import { rowOf } from "../../tensor/tensor.js";
import type { Evidence, Query, Scorer, Verdict } from "../system.js";
import { speakingViews } from "./calibrate.js";
import { type ClaimGraph, membersOf, openClaimGraph } from "./claim-graph.js";
import { CLAIM, embedPosts, relationsOf } from "./projection.js";
import { inputOf } from "./reading.js";
import type { State } from "./state.js";

/** Graphs that fall out are freed when they are collected. */
const MOST_OPEN_CLAIMS = 2048;

export interface Machinery {
  engine: Engine;
  /** One for each view. */
  encoders: CachedEncoder[];
  onProgress?: OnProgress;
}

/** The queries of one claim. */
interface Group {
  claim: number;
  text: string;
  /** Among the queries. */
  places: number[];
  calibration: Calibration;
  speaking: number[];
  /** Their embeddings in each speaking view. */
  unknown: Float32Array[];
}

/** Scores with one state, which never changes under it. */
export function scoreWith(state: State, { engine, encoders }: Machinery): Scorer["score"] {
  const { views, claims, posts, calibrations } = state;
  const [numberOf, members] = [claimNumbering(claims), membersOf(state)];
  const open = new LRUCache<string, Promise<ClaimGraph>>({ max: MOST_OPEN_CLAIMS * views.length });

  async function openGraph(view: number, claim: number, text: string): Promise<ClaimGraph> {
    const projected =
      claim === NEW_CLAIM
        ? applyDense((await encoders[view].vectors([{ text }]))[0], views[view].head, CLAIM)
        : rowOf(views[view].claims, claim);
    return openClaimGraph(engine, state, views[view], relationsOf(projected), members(claim));
  }

  function graphOf(view: number, claim: number, text: string): Promise<ClaimGraph> {
    const key = `${view} ${text}`;
    const graph = open.get(key) ?? openGraph(view, claim, text);
    open.set(key, graph);
    graph.catch(() => open.delete(key));
    return graph;
  }

  function toEvidence({ place, score }: { place: number; score: number }): Evidence {
    const { id, claim, truth, text } = posts[place];
    return { id, claim: claims[claim], stance: STANCES[truth], score, ...(text !== undefined && { text }) };
  }

  function groupOf([given, places]: [string, number[]]): Group {
    const claim = numberOf(given);
    const trained = claim !== NEW_CLAIM && claim < state.trainedClaims;
    const calibration = trained ? calibrations.trained : calibrations.other;
    return {
      claim,
      text: claims[claim] ?? given,
      places,
      calibration,
      speaking: speakingViews(state, trained),
      unknown: [],
    };
  }

  /** All claims' posts go to the encoder together, which fills its batches and shows it the duplicates. */
  async function embed(view: number, groups: readonly Group[], queries: readonly Query[]): Promise<void> {
    const { kind, head } = views[view];
    const heard = groups.filter(({ speaking }) => speaking.includes(view));
    const inputs = heard.flatMap(({ text: claim, places }) =>
      places.map((at) => inputOf(kind, { text: queries[at].text, claim })),
    );
    const vectors = await encoders[view].vectors(inputs);
    let next = 0;
    for (const { claim, places, speaking, unknown } of heard) {
      unknown[speaking.indexOf(view)] = embedPosts(head, vectors.slice(next, next + places.length), () => claim).data;
      next += places.length;
    }
  }

  async function decide(
    { claim, text, places, calibration, speaking, unknown }: Group,
    evidence: number,
  ): Promise<Verdict[]> {
    const graphs = await Promise.all(speaking.map((view) => graphOf(view, claim, text)));
    const scores = await Promise.all(graphs.map((graph, at) => graph.scores(unknown[at])));
    const loudest = indexOfLargest(calibration.weights);
    const closest = evidence > 0 ? await graphs[loudest].closest(unknown[loudest], evidence) : undefined;
    return places.map((_, post) => ({
      ...verdictOf(calibration, { claim, scores: scores.map((ofView) => ofView[post]) }),
      evidence: closest?.[post].map(toEvidence),
    }));
  }

  return async (queries, evidence) => {
    const groups = Array.from(
      groupBy(queries.keys(), (at) => queries[at].claim),
      groupOf,
    );
    await Promise.all(views.map((_, view) => embed(view, groups, queries)));
    const verdicts = new Array<Verdict>(queries.length);
    for (const group of groups) {
      for (const [post, verdict] of (await decide(group, evidence)).entries()) verdicts[group.places[post]] = verdict;
    }
    return verdicts;
  };
}
