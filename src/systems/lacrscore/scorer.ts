import { LRUCache } from "lru-cache";
import type { CachedEncoder } from "../../encoder/cached.js";
import type { Engine } from "../../engine/types.js";
import { probabilitiesOf } from "../../evaluation/calibration.js";
import { STANCES } from "../../posts/types.js";
import { applyDense } from "../../tensor/layers.js";
import { groupBy, indexOfLargest } from "../../tensor/lists.js";
import { rowOf, stack } from "../../tensor/tensor.js";
import type { Evidence, Query, Scorer, Verdict } from "../system.js";
import { speakingViews } from "./calibrate.js";
import { type ClaimGraph, membersOf, openClaimGraph } from "./claim-graph.js";
import { CLAIM, embedPost, relationsOf } from "./projection.js";
import { inputOf } from "./reading.js";
import { claimNumbering, NEW_CLAIM, type State } from "./state.js";

/** Graphs that fall out are freed when they are collected. */
const MOST_OPEN_CLAIMS = 2048;

export interface Machinery {
  engine: Engine;
  /** One for each view. */
  encoders: CachedEncoder[];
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

  return async (queries, evidence) => {
    const groups = [...groupBy(queries.keys(), (at) => queries[at].claim)].map(([given, places]) => {
      const claim = numberOf(given);
      const trained = claim !== NEW_CLAIM && claim < state.trainedClaims;
      return { claim, text: claims[claim] ?? given, places, trained, speaking: speakingViews(state, trained) };
    });
    // All claims' posts go to an encoder together, which fills its batches and shows it the duplicates.
    const embedded = await Promise.all(
      views.map(async ({ kind, head, posts: { dims } }, view) => {
        const heard = groups.filter(({ speaking }) => speaking.includes(view));
        const asked = heard.flatMap(({ text, places }) =>
          places.map((at): Query => ({ text: queries[at].text, claim: text })),
        );
        const vectors = await encoders[view].vectors(asked.map((query) => inputOf(kind, query)));
        let next = 0;
        const embed = ({ claim, places }: (typeof groups)[0]): Float32Array =>
          stack(
            places.map(() => embedPost(head, vectors[next++], claim)),
            dims[1],
          ).data;
        return new Map(heard.map((group) => [group, embed(group)]));
      }),
    );

    const verdicts = new Array<Verdict>(queries.length);
    for (const group of groups) {
      const { claim, text, places, trained, speaking } = group;
      const calibration = trained ? calibrations.trained : calibrations.other;
      const graphs = await Promise.all(speaking.map((view) => graphOf(view, claim, text)));
      const unknown = speaking.map((view) => embedded[view].get(group) as Float32Array);
      const scores = await Promise.all(graphs.map((graph, at) => graph.scores(unknown[at])));
      const loudest = indexOfLargest(calibration.weights);
      const closest = evidence > 0 ? await graphs[loudest].closest(unknown[loudest], evidence) : undefined;
      for (const [post, at] of places.entries()) {
        const probabilities = probabilitiesOf(calibration, { claim, scores: scores.map((ofView) => ofView[post]) });
        verdicts[at] = { probabilities, evidence: closest?.[post].map(toEvidence) };
      }
    }
    return verdicts;
  };
}
