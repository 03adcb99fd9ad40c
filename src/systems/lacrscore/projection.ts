// A trained head at work, one vector at a time, so that no post's numbers depend on another's.
import { HEAD } from "../../encoder/types.js";
import { applyDense } from "../../tensor/layers.js";
import { dot, rowOf, type Weights } from "../../tensor/tensor.js";

export const POST = `${HEAD}post`;
export const CLAIM = `${HEAD}claim`;
export const CORE = `${HEAD}core`;
/** What each trained claim adds to the post projection: claims × width × (inputs + 1), with the bias last. */
export const OWN = `${HEAD}own`;

export interface Relations {
  agree: Float32Array;
  disagree: Float32Array;
  threshold: number;
}

export function embedPost(head: Weights, vector: Float32Array, claim: number): Float32Array {
  const [embedding, table] = [applyDense(vector, head, POST), head[OWN]];
  if (!table || claim < 0 || claim >= table.dims[0]) return embedding;
  const own = { data: rowOf(table, claim), dims: table.dims.slice(1) };
  return embedding.map((shared, row) => shared + dot(vector, rowOf(own, row)) + rowOf(own, row)[vector.length]);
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
