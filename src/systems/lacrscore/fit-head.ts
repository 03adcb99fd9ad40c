// Fits a head on vectors that do not change, in seconds.

import { postWidth } from "../../engine/link-models.js";
import { ACCEPT, NONE } from "../../evaluation/scores.js";
import { adamW, warmUpThenDecay } from "../../tensor/adamw.js";
import { type Batch, differentiate } from "../../tensor/differentiate.js";
import { Graph, type Value } from "../../tensor/graph.js";
import { crossEntropy, dense } from "../../tensor/layers.js";
import { evenPieces, groupBy, total } from "../../tensor/lists.js";
import { ANY } from "../../tensor/onnx.js";
import { add, concat, matmul, multiply, reshape, scale, slice, sum, sumAll, transpose } from "../../tensor/ops.js";
import { randomTensor, seeded } from "../../tensor/random.js";
import { stack, type Weights, zeros } from "../../tensor/tensor.js";
import { newHead, type Shape, scoreLinks } from "./head.js";
import { CLAIM, OWN, POST } from "./projection.js";
import { shuffledRuns } from "./runs.js";
import { foldInto, standardiser } from "./standardise.js";

export const K = {
  RUN: 32,
  RUNS: 8,
  STEPS: 400,
  RATE: 0.03,
  SHARED: 48,
  OWN: 10,
  CLAIM: 1,
  STANCE: 0.1,
  LINK: 1,
  BIAS: 1,
};
const STANCE = "stance";

export interface Sample {
  claim: number;
  truth: number;
  vector: Float32Array;
}

export interface HeadOptions extends Shape {
  /** Gives each claim a projection of its own, on top of the shared one. */
  perClaim: boolean;
  seed: number;
}

function squares(x: Value): Value {
  return multiply(x, x);
}

/**
 * A link loss alone stalls: agree or disagree is a parity of two stances, which gives no gradient at the start. So a
 * plain stance loss leads, and cross-entropy over (ACS¹ Accept, ACS¹ Reject, threshold) is faded in.
 */
function writeLoss(head: Weights, { model, dim }: Shape, posts: number): Value {
  const graph = new Graph();
  const [width, inputs] = [postWidth(model, dim), head[`${POST}.weight`].dims[1]];
  const vectors = graph.input("vectors", [ANY, K.RUN, inputs + 1]);
  const penalties: Value[] = [];
  let embeddings = reshape(dense(reshape(slice(vectors, 0, inputs), [ANY, inputs]), head, POST), [ANY, K.RUN, width]);
  if (head[OWN]) {
    const own = graph.tableRows(OWN, head[OWN].dims);
    embeddings = add(embeddings, matmul(vectors, transpose(own)));
    penalties.push(scale(sumAll(multiply(squares(own), graph.input("ownShares", [ANY, 1, 1]))), K.OWN));
  }
  const stanceLogits = reshape(dense(reshape(embeddings, [ANY, width]), head, STANCE), [ANY, K.RUN, 3]);

  const { agree, disagree, threshold } = scoreLinks(model, head, embeddings, graph.input("claims", [ANY, inputs]));
  const [accepting, rejecting] = ["accepting", "rejecting"].map((name) => graph.input(name, [ANY, K.RUN, K.RUN]));
  // Equation 3, with the run's other posts as the known ones.
  const acs = (same: Value, other: Value): Value => sum(add(multiply(agree, same), multiply(disagree, other)), 2);
  const thresholds = add(threshold, graph.constant(zeros(K.RUN, 1)));
  const linkLogits = concat(acs(accepting, rejecting), acs(rejecting, accepting), thresholds);

  for (const [layer, strength] of [
    [POST, K.SHARED],
    [CLAIM, K.CLAIM],
    [STANCE, K.STANCE],
  ] as const) {
    const weight = graph.parameter(`${layer}.weight`, head[`${layer}.weight`].dims);
    penalties.push(scale(sumAll(squares(weight)), strength / posts));
  }
  return add(
    crossEntropy(stanceLogits, graph.input("stanceTargets", [ANY, K.RUN, 3])),
    crossEntropy(linkLogits, graph.input("linkTargets", [ANY, K.RUN, 3])),
    ...penalties,
  );
}

interface Context {
  claims: readonly Float32Array[];
  claimSizes: Map<number, Sample[]>;
  perClaim: boolean;
}

function batchOf(runs: Sample[][], linkShare: number, { claims, claimSizes, perClaim }: Context): Batch {
  const [inputs, posts] = [claims[0].length, total(runs.map((run) => run.length))];
  const vectors = zeros(runs.length, K.RUN, inputs + 1);
  const [accepting, rejecting] = [zeros(runs.length, K.RUN, K.RUN), zeros(runs.length, K.RUN, K.RUN)];
  const [stanceTargets, linkTargets] = [zeros(runs.length, K.RUN, 3), zeros(runs.length, K.RUN, 3)];
  const ownShares = zeros(runs.length, 1, 1);
  for (const [at, run] of runs.entries()) {
    ownShares.data[at] = run.length / (claimSizes.get(run[0].claim) ?? run).length / posts;
    for (const [x, { vector, truth }] of run.entries()) {
      const row = at * K.RUN + x;
      vectors.data.fill(1, row * (inputs + 1), (row + 1) * (inputs + 1)).set(vector, row * (inputs + 1));
      const known = [...run.keys()].filter((y) => y !== x && run[y].truth !== NONE);
      for (const y of known) (run[y].truth === ACCEPT ? accepting : rejecting).data[row * K.RUN + y] = 1 / known.length;
      stanceTargets.data[row * 3 + truth] = 1 / posts;
      linkTargets.data[row * 3 + truth] = known.length > 0 ? linkShare / posts : 0;
    }
  }
  const runClaims = runs.map(([{ claim }]) => claim);
  const claimVectors = stack(
    runClaims.map((claim) => claims[claim]),
    inputs,
  );
  return {
    feeds: { vectors, accepting, rejecting, stanceTargets, linkTargets, ownShares, claims: claimVectors },
    rows: perClaim ? { [OWN]: runClaims } : {},
  };
}

async function fitStandardised(
  samples: readonly Sample[],
  claims: readonly Float32Array[],
  options: HeadOptions,
): Promise<Weights> {
  const random = seeded(options.seed, "head");
  const [inputs, width] = [claims[0].length, postWidth(options.model, options.dim)];
  const head = newHead(options, inputs, 0.1, random);
  if (options.perClaim) head[OWN] = zeros(claims.length, width, inputs + 1);
  const weights = {
    ...head,
    [`${STANCE}.weight`]: randomTensor([3, width], 0.3, random),
    [`${STANCE}.bias`]: zeros(3),
  };
  const context = { claims, claimSizes: groupBy(samples, ({ claim }) => claim), perClaim: options.perClaim };
  const batches: Sample[][][] = [];
  while (batches.length < K.STEPS) batches.push(...evenPieces(shuffledRuns(samples, K.RUN, random), K.RUNS));

  // One thread, so that the same seed gives the same head on any machine.
  const model = await differentiate(writeLoss(weights, options, samples.length), { threads: 1 });
  const moments: Weights = {};
  try {
    for (const [at, runs] of batches.entries()) {
      const step = at + 1;
      const { gradients } = await model.run(
        weights,
        batchOf(runs, K.LINK * Math.min(1, (2 * step) / batches.length), context),
      );
      const rate = K.RATE * warmUpThenDecay(step, batches.length);
      adamW(weights, moments, gradients, { step, rate, weightDecay: 0, maxNorm: 1 });
    }
  } finally {
    await model.close();
  }
  return head;
}

/** A head for raw vectors. It is fitted on standardised ones, so that one set of rates and priors suits any encoder. */
export async function fitHead(
  samples: readonly Sample[],
  claims: readonly Float32Array[],
  options: HeadOptions,
): Promise<Weights> {
  const [ofPosts, ofClaims] = [standardiser(samples.map(({ vector }) => vector)), standardiser(claims)];
  const standardised = samples.map((sample) => ({ ...sample, vector: ofPosts.apply(sample.vector) }));
  const head = await fitStandardised(standardised, claims.map(ofClaims.apply), options);
  foldInto(head, ofPosts, ofClaims);
  return head;
}
