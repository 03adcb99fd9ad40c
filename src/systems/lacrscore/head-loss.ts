// A link loss alone stalls: agree or disagree is a parity of two stances, which gives no gradient at the start. So a
// plain stance loss leads, and cross-entropy over (ACS¹ Accept, ACS¹ Reject, threshold) is faded in.

import { total } from "../../base/lists.js";
import type { LinkModel } from "../../engine/link-models.js";
import { ACCEPT, NONE } from "../../evaluation/scores.js";
import {
  add,
  concat,
  crossEntropy,
  dense,
  expand,
  lookUp,
  matmul,
  multiply,
  scale,
  sum,
  sumAll,
  transpose,
} from "../../tensor/ops/index.js";
import type { Pass, Value } from "../../tensor/pass.js";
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

export interface Claims {
  vectors: readonly Float32Array[];
  /** Each claim's training posts. */
  posts: ReadonlyMap<number, readonly Sample[]>;
}

/** Short runs weigh nothing past their end. */
function tablesOf(runs: readonly Sample[][], claims: Claims, linkShare: number) {
  const inputs = claims.vectors[0].length;
  const posts = total(runs.map((run) => run.length));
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
  return { vectors, accepting, rejecting, notKnown, stanceTargets, linkTargets, rankingTargets, claimShares };
}

export interface HeadProblem {
  weights: Weights;
  model: LinkModel;
  claims: Claims;
  postCount: number;
}

/** `linkShare` is how far the link loss has been faded in. */
export function headLoss(pass: Pass, problem: HeadProblem, runs: readonly Sample[][], linkShare: number): Value {
  const { weights, model, claims, postCount } = problem;
  const tables = tablesOf(runs, claims, linkShare);
  const input = (name: keyof typeof tables): Value => pass.input(tables[name]);
  const runClaims = runs.map(([{ claim }]) => claim);
  const strictness = Math.min(1, Math.sqrt(postCount / FULL_PENALTY_POSTS));
  const penalties = Object.entries(PENALTIES).map(([name, strength]) => {
    const weight = pass.weight(weights[`${name}.weight`]);
    return scale(sumAll(multiply(weight, weight)), (strictness * strength) / postCount);
  });

  const vectors = input("vectors");
  let embeddings = dense(vectors, weights, POST);
  if (weights[OWN_TABLES[0]]) {
    const [own, ownBias] = OWN_TABLES.map((name) => lookUp(pass, weights[name], runClaims));
    embeddings = add(matmul(vectors, transpose(own), embeddings), ownBias);
    const shares = scale(input("claimShares"), strictness * OWN_PENALTY);
    penalties.push(...[own, ownBias].map((part) => sumAll(multiply(sum(multiply(part, part), 2), shares))));
  }

  const claimVectors = runClaims.map((claim) => claims.vectors[claim]);
  const links = scoreLinks(model, weights, embeddings, pass.input(stack(claimVectors, claimVectors[0].length)));
  const { agree, disagree, threshold } = links;
  const accepting = input("accepting");
  const rejecting = input("rejecting");
  // Equation 3, with the run's other posts as the known ones.
  const acs = (same: Value, other: Value): Value => sum(add(multiply(agree, same), multiply(disagree, other)), 2);
  const thresholds = expand(threshold, [runs.length, RUN, 1]);
  return add(
    crossEntropy(dense(embeddings, weights, STANCE), input("stanceTargets")),
    crossEntropy(concat(acs(accepting, rejecting), acs(rejecting, accepting), thresholds), input("linkTargets")),
    crossEntropy(add(agree, input("notKnown")), input("rankingTargets")),
    ...penalties,
  );
}
