// A trained head at work, one vector at a time, so that no post's numbers depend on another's.
import { HEAD } from "../../encoder/types.js";
import { applyDense, dot, rowOf, stack, type Tensor, type Weights } from "../../tensor/tensor.js";
import type { Vectors } from "./reading.js";

export const POST = `${HEAD}post`;
export const CLAIM = `${HEAD}claim`;
export const CORE = `${HEAD}core`;
/** What each trained claim adds to the post projection: a table of layers, one for each claim. */
export const OWN = `${HEAD}own`;

export interface Relations {
  agree: Float32Array;
  disagree: Float32Array;
  threshold: number;
}

/** A post's vector meets many claims as one array, and the projection that they share is made once. */
const sharedParts = new WeakMap<Weights, WeakMap<Float32Array, Float32Array>>();

function sharedPart(head: Weights, vector: Float32Array): Float32Array {
  const known = sharedParts.get(head) ?? new WeakMap();
  const part = known.get(vector) ?? applyDense(vector, head, POST);
  sharedParts.set(head, known.set(vector, part));
  return part;
}

function embedPost(head: Weights, vector: Float32Array, claim: number): Float32Array {
  const shared = sharedPart(head, vector);
  const weights = head[`${OWN}.weight`];
  if (!weights || claim < 0 || claim >= weights.dims[0]) return shared;
  const own = rowOf(weights, claim);
  const bias = rowOf(head[`${OWN}.bias`], claim);
  return shared.map((value, row) => value + dot(vector, own, row * vector.length) + bias[row]);
}

/** The knowledge embeddings of posts, a row each. */
export function embedPosts(head: Weights, vectors: readonly Float32Array[], claimOf: (post: number) => number): Tensor {
  const rows = vectors.map((vector, post) => embedPost(head, vector, claimOf(post)));
  return stack(rows, head[`${POST}.bias`].dims[0]);
}

export function projectAll(
  head: Weights,
  vectors: Vectors,
  posts: readonly { claim: number }[],
): Record<keyof Vectors, Tensor> {
  const claims = vectors.claims.map((vector) => applyDense(vector, head, CLAIM));
  return {
    posts: embedPosts(head, vectors.posts, (at) => posts[at].claim),
    claims: stack(claims, head[`${CLAIM}.bias`].dims[0]),
  };
}

/** Splits what the claim projection gives. */
export function relationsOf(projected: Float32Array): Relations {
  const width = (projected.length - 1) / 2;
  return {
    agree: projected.slice(0, width),
    disagree: projected.slice(width, 2 * width),
    threshold: projected[2 * width],
  };
}
