// A head projects an encoder's vectors into the link model's space: T-KEPE for posts, M-KEPE for claims.

import type { Random } from "../../base/random.js";
import { type LinkModel, postWidth, relationWidth } from "../../engine/link-models.js";
import { dense, slice, unsqueeze, widthOf } from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import { randomTensor, type Weights, zeros } from "../../tensor/tensor.js";
import { LINK_SCORES } from "./link-score.js";
import { CLAIM, CORE, POST } from "./projection.js";

export interface Shape {
  model: LinkModel;
  dim: number;
}

/** `deviation` is that of the projections' starting weights. */
export function newHead({ model, dim }: Shape, inputs: number, deviation: number, random: Random): Weights {
  const width = postWidth(model, dim);
  const claimWidth = 2 * relationWidth(model, dim) + 1;
  return {
    [`${POST}.weight`]: randomTensor([width, inputs], deviation, random),
    [`${POST}.bias`]: zeros(width),
    // Every claim starts with the same relations, which a claim never seen then stays close to.
    [`${CLAIM}.weight`]: zeros(claimWidth, inputs),
    [`${CLAIM}.bias`]: randomTensor([claimWidth], 0.5, random),
    ...(model === "tucker" && { [CORE]: randomTensor([dim, dim, dim], 1 / dim, random) }),
  };
}

/** For runs × posts × width embeddings and each run's claim vector: both relations' scores, and the threshold. */
export function scoreLinks(
  model: LinkModel,
  head: Weights,
  posts: Value,
  claims: Value,
): { agree: Value; disagree: Value; threshold: Value } {
  const projected = unsqueeze(dense(claims, head, CLAIM), 1);
  const width = (widthOf(projected) - 1) / 2;
  const core = (): Value => posts.pass.weight(head[CORE]);
  const [agree, disagree] = [0, width].map((start) =>
    LINK_SCORES[model](posts, slice(projected, start, start + width), core),
  );
  return { agree, disagree, threshold: slice(projected, 2 * width) };
}
