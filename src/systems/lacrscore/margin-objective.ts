// Section 4.4 as printed: the margin loss of equation 7, through the encoder, the projections and the link model.

import { evenPieces, mean } from "../../base/lists.js";
import { type Random, randomIndex, seeded } from "../../base/random.js";
import type { Transformer } from "../../encoder/transformer.js";
import type { Objective } from "../../encoder/tuning/fine-tune.js";
import { linkScore } from "../../engine/js.js";
import { postWidth } from "../../engine/link-models.js";
import { NONE } from "../../evaluation/scores.js";
import type { Value } from "../../tensor/graph.js";
import { applyDense, dense } from "../../tensor/layers.js";
import { ANY } from "../../tensor/onnx.js";
import { add, concat, matmul, multiply, relu, reshape, scalarLike, sumAll } from "../../tensor/ops.js";
import { zeros } from "../../tensor/tensor.js";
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

function batchOf(
  runs: LinkExample[][],
  claims: readonly string[],
  random: Random,
): ReturnType<Objective["batches"]>[0] {
  const posts = runs.flat();
  const inputs = [...posts.map(({ text }) => text), ...runs.map(([{ claim }]) => claims[claim])].map((text) => ({
    text,
  }));
  const [pickPosts, pickClaims] = [zeros(runs.length * RUN, inputs.length), zeros(runs.length, inputs.length)];
  const [contrasts, shares] = [zeros(runs.length * RUN, RUN, 2 * RUN), zeros(runs.length * RUN, RUN, 1)];
  let input = 0;
  for (const [at, run] of runs.entries()) {
    pickClaims.data[at * inputs.length + posts.length + at] = 1;
    const truths = run.map(({ truth }) => truth);
    for (const x of run.keys()) {
      pickPosts.data[(at * RUN + x) * inputs.length + input++] = 1;
      for (const y of [...run.keys()].filter((other) => other !== x)) {
        const [link, { real, corrupted }] = [(at * RUN + x) * RUN + y, sampleLinks(truths, x, y, random)];
        contrasts.data[link * 2 * RUN + real] = -1;
        contrasts.data[link * 2 * RUN + corrupted] = 1;
        shares.data[link] = 1 / posts.length / (run.length - 1);
      }
    }
  }
  return { inputs, feeds: { pickPosts, pickClaims, contrasts, shares } };
}

export interface MarginOptions extends Shape {
  train: readonly LinkExample[];
  dev: readonly LinkExample[];
  claims: readonly string[];
  seed: number;
}

/** The dev score is the share of links between dev posts whose true relation scores higher than the other. */
export function marginObjective({ config }: Transformer, options: MarginOptions): Objective {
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
    loss([vectors]) {
      const { graph } = vectors;
      const picked = (name: string): Value => matmul(graph.input(name, [ANY, ANY]), vectors);
      const posts = reshape(dense(picked("pickPosts"), head, POST), [ANY, RUN, postWidth(model, dim)]);
      const { agree, disagree } = scoreLinks(model, head, posts, picked("pickClaims"));
      const gaps = matmul(
        graph.input("contrasts", [ANY, RUN, 2 * RUN]),
        reshape(concat(agree, disagree), [ANY, 2 * RUN, 1]),
      );
      return sumAll(multiply(relu(add(gaps, scalarLike(gaps, MARGIN))), graph.input("shares", [ANY, RUN, 1])));
    },
    batches(epoch) {
      const random = seeded(seed, "epoch", epoch);
      return evenPieces(runsOf(options.train, random), RUNS).map((runs) => batchOf(runs, claims, random));
    },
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
