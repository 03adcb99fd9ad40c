import { mean } from "../../tensor/lists.js";
import { dot, meanOf, rowOf, type Weights } from "../../tensor/tensor.js";

export interface Standardiser {
  centre: Float32Array;
  factor: number;
  apply(vector: Float32Array): Float32Array;
}

/** Centres vectors like these, and scales them to a mean square length of one. */
export function standardiser(vectors: readonly Float32Array[]): Standardiser {
  const centre = meanOf(vectors);
  const centred = (vector: Float32Array): Float32Array => vector.map((value, at) => value - centre[at]);
  const spread = Math.sqrt(mean(vectors.map((vector) => dot(centred(vector), centred(vector)))));
  // Vectors that are all alike, such as a lone claim's, have nothing to tell.
  const factor = spread > 1e-4 * Math.sqrt(dot(centre, centre)) ? 1 / spread : 0;
  return { centre, factor, apply: (vector) => centred(vector).map((value) => value * factor) };
}

/** Makes a layer that was fitted on standardised vectors take raw ones. */
export function foldInto(head: Weights, layer: string, { centre, factor }: Standardiser): void {
  const [weights, biases] = [head[`${layer}.weight`].data, head[`${layer}.bias`].data];
  for (let at = 0; at < weights.length; at++) weights[at] *= factor;
  for (const row of biases.keys()) biases[row] -= dot(centre, rowOf({ data: weights, dims: [biases.length] }, row));
}
