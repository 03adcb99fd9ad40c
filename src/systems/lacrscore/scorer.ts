import { LRUCache } from "lru-cache";
import { hashOf } from "../../base/hash.js";
import { evenPieces, groupBy, indexOfLargest } from "../../base/lists.js";
import type { OnProgress } from "../../base/progress.js";
import type { CachedEncoder } from "../../encoder/running/recent-vectors.js";
import type { Engine } from "../../engine/types.js";
import { type Calibration, verdictOf } from "../../evaluation/calibration.js";
import { claimNumbering, NEW_CLAIM } from "../../language/claims.js";
import { STANCES } from "../../posts/types.js";
import { applyDense, rowOf } from "../../tensor/tensor.js";
import type { Evidence, Query, Scorer, Verdict } from "../system.js";
import { activeViews } from "./calibrate.js";
import { type ClaimGraph, claimGraphs } from "./claim-graph.js";
import { CLAIM, embedPosts, relationsOf } from "./projection.js";
import { inputOf } from "./reading.js";
import type { State } from "./state.js";

/** Keeping a claim's graph saves encoding the claim again, for about 2 kB. */
const RECENT_CLAIMS = 8192;
const CLAIMS_ENCODED_AT_ONCE = 256;

export interface Resources {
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
  active: number[];
  /** The claim's graph, and the posts' embeddings, in each active view. */
  graphs: ClaimGraph[];
  unknown: Float32Array[];
}

/** Scores with one state, which never changes under it. */
export function scoreWith(state: State, { engine, encoders }: Resources): Scorer["score"] {
  const { views, claims, posts, calibrations } = state;
  const numberOf = claimNumbering(claims);
  const graphsOf = views.map((view) => claimGraphs(engine, state, view));
  const recent = new LRUCache<string, ClaimGraph>({ max: RECENT_CLAIMS * views.length });

  /** Gives each group its graph in this view. New claims go to the encoder together. */
  async function addGraphs(view: number, groups: readonly Group[]): Promise<void> {
    // A claim's text may be long, so it is not kept.
    const keyOf = ({ text }: Group): string => hashOf([view, text]);
    const add = (group: Group, projected: Float32Array): void => {
      group.graphs[group.active.indexOf(view)] = graphsOf[view](group.claim, relationsOf(projected));
      recent.set(keyOf(group), group.graphs[group.active.indexOf(view)]);
    };
    const unread: Group[] = [];
    for (const group of groups) {
      const graph = recent.get(keyOf(group));
      if (graph) group.graphs[group.active.indexOf(view)] = graph;
      else if (group.claim === NEW_CLAIM) unread.push(group);
      else add(group, rowOf(views[view].claims, group.claim));
    }
    for (const piece of evenPieces(unread, CLAIMS_ENCODED_AT_ONCE)) {
      const encoded = await encoders[view].encode(piece.map(({ text }) => ({ text })));
      for (const [at, group] of piece.entries()) add(group, applyDense(encoded[at].vector, views[view].head, CLAIM));
    }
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
      active: activeViews(state, trained),
      graphs: [],
      unknown: [],
    };
  }

  /** All claims' posts go to the encoder together, which fills its batches and shows it the duplicates. */
  async function embed(view: number, groups: readonly Group[], queries: readonly Query[]): Promise<void> {
    const { kind, head } = views[view];
    const inputs = groups.flatMap(({ text: claim, places }) =>
      places.map((at) => inputOf(kind, { text: queries[at].text, claim })),
    );
    const vectors = await encoders[view].vectors(inputs);
    let next = 0;
    for (const { claim, places, active, unknown } of groups) {
      unknown[active.indexOf(view)] = embedPosts(head, vectors.slice(next, next + places.length), () => claim).data;
      next += places.length;
    }
  }

  async function decide({ claim, places, calibration, graphs, unknown }: Group, evidence: number): Promise<Verdict[]> {
    const scores = await Promise.all(graphs.map((graph, at) => graph.scores(unknown[at])));
    const heaviest = indexOfLargest(calibration.weights);
    const closest = evidence > 0 ? await graphs[heaviest].closest(unknown[heaviest], evidence) : undefined;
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
    await Promise.all(
      views.flatMap((_, view) => {
        const scored = groups.filter(({ active }) => active.includes(view));
        return [addGraphs(view, scored), embed(view, scored, queries)];
      }),
    );
    const verdicts = new Array<Verdict>(queries.length);
    for (const group of groups) {
      for (const [post, verdict] of (await decide(group, evidence)).entries()) verdicts[group.places[post]] = verdict;
    }
    return verdicts;
  };
}
