// Section 4.4 as printed: the margin loss of equation 7, through the encoder, the projections and the link model.

import { evenPieces, mean } from "../../base/lists.js";
import { type Random, randomIndex, seeded } from "../../base/random.js";
import type { Objective, Pretrained } from "../../encoder/tuning/objective.js";
import { linkScore } from "../../engine/js.js";
import type { LinkModel } from "../../engine/link-models.js";
import { NONE } from "../../evaluation/scores.js";
import {
  concat,
  dense,
  gather,
  matmul,
  multiply,
  NO_ROW,
  relu,
  reshape,
  shift,
  sumAll,
} from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import type { Weights } from "../../tensor/tensor.js";
import { applyDense, zeros } from "../../tensor/tensor.js";
import { newHead, type Shape, scoreLinks } from "./head.js";
import { CLAIM, CORE, POST, relationsOf } from "./projection.js";
import { shuffledRuns } from "./runs.js";

/** γ. */
const MARGIN = 4;
/**
 * Two runs of 16 posts make the paper's batch of 32, and every link within a run counts. With one link for each post,
 * the parity's faint gradient is lost in the noise, and training stalls.
 */
const RUN = 16;
const RUNS = 2;

export interface LinkExample {
  text: string;
  claim: number;
  truth: number;
}

/**
 * The true link from post `x` to post `y`, and a corrupted one: either the relation is flipped, or the tail is replaced
 * by a post of the other stance. Each is given as a place among x's agree scores followed by its disagree scores.
 */
export function sampleLinks(
  truths: readonly number[],
  x: number,
  y: number,
  random: Random,
): Record<"real" | "corrupted", number> {
  const relation = truths[x] === truths[y] ? 0 : RUN;
  const opposed = [...truths.keys()].filter((z) => z !== x && truths[z] !== truths[y]);
  const replacesTail = opposed.length > 0 && random() < 0.5;
  const corrupted = replacesTail ? relation + opposed[randomIndex(opposed.length, random)] : RUN - relation + y;
  return { real: relation + y, corrupted };
}

/** `vectors` has the runs' posts, and then their claims. */
function marginLoss(vectors: Value, head: Weights, model: LinkModel, runs: LinkExample[][], random: Random): Value {
  const { pass } = vectors;
  const count = runs.flat().length;
  const postRows = new Array<number>(runs.length * RUN).fill(NO_ROW);
  const contrasts = zeros(runs.length * RUN, RUN, 2 * RUN);
  const shares = zeros(runs.length * RUN, RUN, 1);
  let row = 0;
  for (const [at, run] of runs.entries()) {
    const truths = run.map(({ truth }) => truth);
    for (const x of run.keys()) {
      postRows[at * RUN + x] = row++;
      for (const y of [...run.keys()].filter((other) => other !== x)) {
        const link = (at * RUN + x) * RUN + y;
        const { real, corrupted } = sampleLinks(truths, x, y, random);
        contrasts.data[link * 2 * RUN + real] = -1;
        contrasts.data[link * 2 * RUN + corrupted] = 1;
        shares.data[link] = 1 / count / (run.length - 1);
      }
    }
  }
  const posts = reshape(dense(gather(vectors, postRows), head, POST), [runs.length, RUN, -1]);
  const claimRows = runs.map((_, at) => count + at);
  const { agree, disagree } = scoreLinks(model, head, posts, gather(vectors, claimRows));
  const gaps = matmul(pass.input(contrasts), reshape(concat(agree, disagree), [-1, 2 * RUN, 1]));
  return sumAll(multiply(relu(shift(gaps, MARGIN)), pass.input(shares)));
}

export interface MarginOptions extends Shape {
  train: readonly LinkExample[];
  dev: readonly LinkExample[];
  claims: readonly string[];
  seed: number;
}

/** The dev score is the share of links between dev posts whose true relation scores higher than the other. */
export function marginObjective({ config }: Pretrained, options: MarginOptions): Objective {
  const { model, dim, claims, seed } = options;
  const head = newHead(options, config.hidden_size, 0.02, seeded(seed, "head"));
  const runsOf = (posts: readonly LinkExample[], random: Random): LinkExample[][] =>
    shuffledRuns(
      posts.filter(({ truth }) => truth !== NONE),
      RUN,
      random,
    ).filter((run) => run.length > 1);
  const devRuns = runsOf(options.dev, seeded(seed, "dev"));

  return {
    head,
    batches: (epoch) =>
      evenPieces(runsOf(options.train, seeded(seed, "epoch", epoch)), RUNS).map((runs, step) => ({
        inputs: [...runs.flat().map(({ text }) => text), ...runs.map(([{ claim }]) => claims[claim])].map((text) => ({
          text,
        })),
        loss: ([vectors]) => marginLoss(vectors, head, model, runs, seeded(seed, "links", epoch, step)),
      })),
    devInputs: [...claims, ...devRuns.flat().map(({ text }) => text)].map((text) => ({ text })),
    devScore([vectors], trained) {
      let next = claims.length;
      const right = devRuns.flatMap((run) => {
        const { agree, disagree } = relationsOf(applyDense(vectors[run[0].claim], trained, CLAIM));
        const [agrees, disagrees] = [agree, disagree].map((r) =>
          linkScore({ model, dim, core: trained[CORE]?.data }, r),
        );
        const posts = run.map(({ truth }) => ({ truth, e: applyDense(vectors[next++], trained, POST) }));
        return posts.flatMap((x) =>
          posts
            .filter((y) => y !== x)
            .map((y) => Number(agrees(x.e)(y.e) > disagrees(x.e)(y.e) === (x.truth === y.truth))),
        );
      });
      return mean(right);
    },
  };
}
