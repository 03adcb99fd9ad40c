import { mean } from "../../base/lists.js";
import { dot, meanOf, rowOf, type Weights } from "../../tensor/tensor.js";

export interface Standardiser {
  centre: Float32Array;
  factors: Float32Array;
  apply(vector: Float32Array): Float32Array;
}

/** With few vectors, some numbers agree by chance. Each variance is drawn towards their mean by this many vectors' worth. */
const PRIOR_VECTORS = 4;

/** Centres vectors like these, and gives each of their numbers an equal share of a mean square length of one. */
export function standardiser(vectors: readonly Float32Array[]): Standardiser {
  const centre = meanOf(vectors);
  const squares = new Float32Array(centre.length);
  for (const vector of vectors) for (let i = 0; i < vector.length; i++) squares[i] += (vector[i] - centre[i]) ** 2;
  const prior = (PRIOR_VECTORS * mean([...squares])) / vectors.length;
  const least = 1e-3 * Math.sqrt(dot(centre, centre));
  const factors = squares.map((sum) => {
    const spread = Math.sqrt(((sum + prior) / (vectors.length + PRIOR_VECTORS)) * centre.length);
    // A number that never changes, as with a lone claim, has nothing to tell.
    return spread > least ? 1 / spread : 0;
  });
  return { centre, factors, apply: (vector) => vector.map((value, i) => (value - centre[i]) * factors[i]) };
}

/** Makes a layer that was fitted on standardised vectors take raw ones. */
export function foldInto(head: Weights, layer: string, { centre, factors }: Standardiser): void {
  const weights = head[`${layer}.weight`].data;
  const biases = head[`${layer}.bias`].data;
  for (let at = 0; at < weights.length; at++) weights[at] *= factors[at % factors.length];
  for (const row of biases.keys()) biases[row] -= dot(centre, rowOf({ data: weights, dims: [biases.length] }, row));
}
