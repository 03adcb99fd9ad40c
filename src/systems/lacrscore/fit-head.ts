// Fits a head on vectors that do not change, in seconds.

import { evenPieces, groupBy } from "../../base/lists.js";
import type { OnProgress } from "../../base/progress.js";
import { seeded } from "../../base/random.js";
import { postWidth } from "../../engine/link-models.js";
import { AdamW, warmUpThenDecay } from "../../tensor/adamw.js";
import { withBackend } from "../../tensor/backends/index.js";
import { randomTensor, type Weights, zeros } from "../../tensor/tensor.js";
import { newHead, type Shape } from "./head.js";
import { headLoss, RUN, type Sample, STANCE } from "./head-loss.js";
import { CLAIM, OWN, POST } from "./projection.js";
import { shuffledRuns } from "./runs.js";
import { foldInto, standardiser } from "./standardise.js";

const RUNS_IN_A_BATCH = 8;
const FEWEST_STEPS = 400;
const FEWEST_EPOCHS = 10;
const RATE = 0.03;

export interface HeadOptions extends Shape {
  /** Gives each claim a projection of its own, on top of the shared one. */
  perClaim: boolean;
  seed: number;
  rate?: number;
  threads?: number;
  onProgress?: OnProgress;
}

async function descend(
  samples: readonly Sample[],
  vectors: readonly Float32Array[],
  options: HeadOptions,
): Promise<Weights> {
  const random = seeded(options.seed, "head");
  const inputs = vectors[0].length;
  const width = postWidth(options.model, options.dim);
  const head = {
    ...newHead(options, inputs, 0.1, random),
    ...(options.perClaim && {
      [`${OWN}.weight`]: zeros(vectors.length, width, inputs),
      [`${OWN}.bias`]: zeros(vectors.length, 1, width),
    }),
  };
  const weights = {
    ...head,
    [`${STANCE}.weight`]: randomTensor([3, width], 0.3, random),
    [`${STANCE}.bias`]: zeros(3),
  };
  const claims = { vectors, posts: groupBy(samples, ({ claim }) => claim) };
  const batches: Sample[][][] = [];
  for (let epoch = 0; epoch < FEWEST_EPOCHS || batches.length < FEWEST_STEPS; epoch++) {
    for (const runs of evenPieces(shuffledRuns(samples, RUN, random), RUNS_IN_A_BATCH)) batches.push(runs);
  }

  const problem = { weights, model: options.model, claims, postCount: samples.length };
  await withBackend({ precision: "float32", threads: options.threads }, async (backend) => {
    const optimiser = new AdamW(backend, weights);
    const steps = batches.length;
    for (const [at, runs] of batches.entries()) {
      const step = at + 1;
      await optimiser.step((pass) => headLoss(pass, problem, runs, Math.min(1, (2 * step) / steps)), {
        step,
        rateOf: () => (options.rate ?? RATE) * warmUpThenDecay(step, steps),
        weightDecay: 0,
        maxNorm: 1,
      });
      options.onProgress?.({ task: "Fitting a head", unit: "steps", done: step, total: steps });
    }
    await optimiser.fetch();
  });
  return head;
}

/** A head for raw vectors. It is fitted on standardised ones, so that one rate and one prior suit any encoder. */
export async function fitHead(
  samples: readonly Sample[],
  claims: readonly Float32Array[],
  options: HeadOptions,
): Promise<Weights> {
  const ofPosts = standardiser(samples.map(({ vector }) => vector));
  const ofClaims = standardiser(claims);
  const standardised = samples.map((sample) => ({ ...sample, vector: ofPosts.apply(sample.vector) }));
  const head = await descend(standardised, claims.map(ofClaims.apply), options);
  foldInto(head, POST, ofPosts);
  foldInto(head, CLAIM, ofClaims);
  if (options.perClaim) foldInto(head, OWN, ofPosts);
  return head;
}
