import { mean } from "../../tensor/lists.js";
import { dot, meanOf, rowOf, type Weights } from "../../tensor/tensor.js";
import { CLAIM, OWN, POST } from "./projection.js";

export interface Standardiser {
  apply(vector: Float32Array): Float32Array;
  /** Changes a row of weights to take raw vectors, and gives what its bias must gain. */
  fold(weights: Float32Array): number;
}

/** Centres vectors like these, and scales them to a mean square length of one. */
export function standardiser(vectors: readonly Float32Array[]): Standardiser {
  const centre = meanOf(vectors);
  const centred = (vector: Float32Array): Float32Array => vector.map((value, at) => value - centre[at]);
  const spread = Math.sqrt(mean(vectors.map(centred).map((vector) => dot(vector, vector))));
  // Vectors that are all alike, such as a lone claim's, have nothing to tell.
  const factor = spread > 1e-4 * Math.sqrt(dot(centre, centre)) ? 1 / spread : 0;
  return {
    apply: (vector) => centred(vector).map((value) => value * factor),
    fold(weights) {
      for (let at = 0; at < centre.length; at++) weights[at] *= factor;
      return -dot(centre, weights);
    },
  };
}

/** Makes a head that was fitted on standardised vectors take raw ones. */
export function foldInto(head: Weights, ofPosts: Standardiser, ofClaims: Standardiser): void {
  for (const [layer, { fold }] of [
    [POST, ofPosts],
    [CLAIM, ofClaims],
  ] as const) {
    const bias = head[`${layer}.bias`].data;
    for (const row of bias.keys()) bias[row] += fold(rowOf(head[`${layer}.weight`], row));
  }
  if (!head[OWN]) return;
  const {
    data,
    dims: [claims, width, columns],
  } = head[OWN];
  for (let row = 0; row < claims * width; row++) {
    const weights = rowOf({ data, dims: [claims * width] }, row);
    weights[columns - 1] += ofPosts.fold(weights);
  }
}
