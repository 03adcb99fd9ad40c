// A link loss alone stalls: agree or disagree is a parity of two stances, which gives no gradient at the start. So a
// plain stance loss leads, and cross-entropy over (ACS¹ Accept, ACS¹ Reject, threshold) is faded in.

import { total } from "../../base/lists.js";
import type { LinkModel } from "../../engine/link-models.js";
import { ACCEPT, NONE } from "../../evaluation/scores.js";
import type { Batch } from "../../tensor/differentiate.js";
import { Graph, type Value } from "../../tensor/graph.js";
import { crossEntropy, dense } from "../../tensor/layers.js";
import { ANY } from "../../tensor/onnx.js";
import { add, concat, matmul, multiply, reshape, scale, sum, sumAll, transpose } from "../../tensor/ops.js";
import { stack, type Tensor, type Weights, zeros } from "../../tensor/tensor.js";
import { scoreLinks } from "./head.js";
import { CLAIM, OWN, POST } from "./projection.js";

export const RUN = 32;
/** The layer of the stance loss, which only training uses. */
export const STANCE = "stance";
/**
 * Penalties on squared weights, against the loss summed over all posts, so they count for more when labels are few.
 * Chosen by cross-validation on the training and dev posts of SemEval-2016 and SMM4H.
 */
const PENALTIES = { [POST]: 48, [CLAIM]: 1, [STANCE]: 4 };
const OWN_PENALTY = 8;
/** With fewer posts than this the penalties fall with their square root. At full strength they flatten a small set. */
const FULL_PENALTY_POSTS = 2500;
/** The weight of the loss that ranks a post's agree links, without which `topK` would find no fit evidence. */
const RANKING = 0.3;
const MASKED = -1e4;
const OWN_TABLES = [`${OWN}.weight`, `${OWN}.bias`];

export interface Sample {
  claim: number;
  truth: number;
  vector: Float32Array;
}

export function headLoss(weights: Weights, model: LinkModel, postCount: number): Value {
  const graph = new Graph();
  const [, inputs] = weights[`${POST}.weight`].dims;
  const byRun = (name: string, columns: number): Value => graph.input(name, [ANY, RUN, columns]);
  const layer = (x: Value, name: string): Value => {
    const [outputs, columns] = weights[`${name}.weight`].dims;
    return reshape(dense(reshape(x, [ANY, columns]), weights, name), [ANY, RUN, outputs]);
  };
  const strictness = Math.min(1, Math.sqrt(postCount / FULL_PENALTY_POSTS));
  const penalties = Object.entries(PENALTIES).map(([name, strength]) => {
    const weight = graph.parameter(`${name}.weight`, weights[`${name}.weight`].dims);
    return scale(sumAll(multiply(weight, weight)), (strictness * strength) / postCount);
  });

  const vectors = byRun("vectors", inputs);
  let embeddings = layer(vectors, POST);
  if (weights[OWN_TABLES[0]]) {
    const [own, ownBias] = OWN_TABLES.map((name) => graph.tableRows(name, weights[name].dims));
    embeddings = add(embeddings, matmul(vectors, transpose(own)), ownBias);
    const shares = scale(graph.input("claimShares", [ANY, 1, 1]), strictness * OWN_PENALTY);
    penalties.push(...[own, ownBias].map((part) => sumAll(multiply(multiply(part, part), shares))));
  }

  const { agree, disagree, threshold } = scoreLinks(model, weights, embeddings, graph.input("claims", [ANY, inputs]));
  const [accepting, rejecting] = [byRun("accepting", RUN), byRun("rejecting", RUN)];
  // Equation 3, with the run's other posts as the known ones.
  const acs = (same: Value, other: Value): Value => sum(add(multiply(agree, same), multiply(disagree, other)), 2);
  const thresholds = add(threshold, graph.constant(zeros(RUN, 1)));
  return add(
    crossEntropy(layer(embeddings, STANCE), byRun("stanceTargets", 3)),
    crossEntropy(concat(acs(accepting, rejecting), acs(rejecting, accepting), thresholds), byRun("linkTargets", 3)),
    crossEntropy(add(agree, byRun("notKnown", RUN)), byRun("rankingTargets", RUN)),
    ...penalties,
  );
}

export interface Claims {
  vectors: readonly Float32Array[];
  /** Each claim's training posts. */
  posts: ReadonlyMap<number, readonly Sample[]>;
}

/** The inputs of `headLoss`. `linkShare` is how far the link loss has been faded in. Short runs weigh nothing past their end. */
export function headBatch(weights: Weights, runs: readonly Sample[][], claims: Claims, linkShare: number): Batch {
  const [inputs, posts] = [claims.vectors[0].length, total(runs.map((run) => run.length))];
  const byRun = (columns: number): Tensor => zeros(runs.length, RUN, columns);
  const [vectors, stanceTargets, linkTargets] = [inputs, 3, 3].map(byRun);
  const [accepting, rejecting, notKnown, rankingTargets] = [RUN, RUN, RUN, RUN].map(byRun);
  notKnown.data.fill(MASKED);
  const claimShares = zeros(runs.length, 1, 1);
  for (const [at, run] of runs.entries()) {
    claimShares.data[at] = run.length / (claims.posts.get(run[0].claim) ?? run).length / posts;
    for (const [x, { vector, truth }] of run.entries()) {
      const row = at * RUN + x;
      const known = [...run.keys()].filter((y) => y !== x && run[y].truth !== NONE);
      const allies = known.filter((y) => run[y].truth === truth);
      for (const y of known) {
        (run[y].truth === ACCEPT ? accepting : rejecting).data[row * RUN + y] = 1 / known.length;
        notKnown.data[row * RUN + y] = 0;
      }
      for (const y of allies) rankingTargets.data[row * RUN + y] = (RANKING * linkShare) / allies.length / posts;
      vectors.data.set(vector, row * inputs);
      stanceTargets.data[row * 3 + truth] = 1 / posts;
      linkTargets.data[row * 3 + truth] = known.length > 0 ? linkShare / posts : 0;
    }
  }
  const runClaims = runs.map(([{ claim }]) => claim);
  const claimVectors = stack(
    runClaims.map((claim) => claims.vectors[claim]),
    inputs,
  );
  return {
    feeds: {
      vectors,
      accepting,
      rejecting,
      notKnown,
      stanceTargets,
      linkTargets,
      rankingTargets,
      claimShares,
      claims: claimVectors,
    },
    rows: Object.fromEntries(OWN_TABLES.filter((name) => weights[name]).map((name) => [name, runClaims])),
  };
}
