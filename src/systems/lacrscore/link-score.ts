// Table 2 of the paper again, this time with gradients. A test holds it to the engine's scores.
import type { LinkModel } from "../../engine/link-models.js";
import {
  abs,
  add,
  concat,
  cos,
  matmul,
  multiply,
  reshape,
  scale,
  sin,
  slice,
  subtract,
  sum,
  tanh,
  transpose,
  unsqueeze,
  widthOf,
} from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";

/** `posts` is runs × posts × width and `relation` runs × 1 × width. Gives runs × posts × posts. */
type LinkScore = (posts: Value, relation: Value, core: () => Value) => Value;

const asHeads = (x: Value): Value => unsqueeze(x, 2);
const asTails = (z: Value): Value => unsqueeze(z, 1);
const halves = (x: Value): Value[] => [slice(x, 0, widthOf(x) / 2), slice(x, widthOf(x) / 2)];

function minusNorm(gaps: Value): Value {
  return scale(reshape(sum(abs(gaps), 3), gaps.dims.slice(0, 3)), -1);
}

function minusDistance(heads: Value, tails: Value): Value {
  return minusNorm(subtract(asHeads(heads), asTails(tails)));
}

export const LINK_SCORES: Record<LinkModel, LinkScore> = {
  transe: (posts, r) => minusDistance(add(posts, r), posts),

  transd(posts, relation) {
    const [e, ep] = halves(posts);
    const [r, rp] = halves(relation);
    const projected = add(e, multiply(rp, sum(multiply(ep, e), 2)));
    return minusDistance(add(projected, r), projected);
  },

  transms(posts, relation) {
    const r = slice(relation, 0, widthOf(posts));
    const alpha = slice(relation, widthOf(posts));
    const bent = tanh(multiply(posts, r));
    const timesTail = multiply(asHeads(subtract(multiply(alpha, posts), bent)), asTails(posts));
    return minusNorm(add(subtract(timesTail, multiply(asHeads(posts), asTails(bent))), asHeads(r)));
  },

  tucker(posts, r, core) {
    const dim = widthOf(posts);
    const mixed = sum(multiply(core(), reshape(r, [-1, 1, dim, 1])), 2);
    return matmul(matmul(posts, reshape(mixed, [-1, dim, dim])), transpose(posts));
  },

  rotate(posts, angles) {
    const [real, imaginary] = halves(posts);
    const c = cos(angles);
    const s = sin(angles);
    const turned = concat(
      subtract(multiply(real, c), multiply(imaginary, s)),
      add(multiply(real, s), multiply(imaginary, c)),
    );
    return minusDistance(turned, posts);
  },
};
