// A graph's numbers as shaders/acs/tails.wgsl and heads.wgsl read them: a centre, then some rows for each relation.
// What needs float64 or exact trigonometry is done here, on the host.

import type { Steps } from "../../base/pace.js";
import { countPosts } from "../backend.js";
import { postWidth } from "../link-models.js";
import type { Space } from "../types.js";

/** The median of three typical posts. Distances do not change when all posts move, and near zero they keep digits. */
function writeCentre(space: Space, typical: Float32Array, terms: Float32Array): void {
  const width = postWidth(space.model, space.dim);
  const middle = Math.floor(countPosts(space, typical) / 2) * width;
  for (let k = 0; k < width; k++) {
    const a = typical[k];
    const b = typical[middle + k];
    const c = typical[typical.length - width + k];
    terms[k] = Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
  }
}

/** Rows: the constant, the weight of a post's own coordinate, and the weight of its partner. */
function writeRotation(dim: number, angles: Float32Array, terms: Float32Array, at: number): void {
  for (let k = 0; k < dim; k++) {
    const angle = angles[k % (dim / 2)];
    const own = Math.cos(angle);
    const partner = k < dim / 2 ? -Math.sin(angle) : Math.sin(angle);
    terms[at + k] = (own - 1) * terms[k] + partner * terms[(k + dim / 2) % dim];
    terms[at + dim + k] = own;
    terms[at + 2 * dim + k] = partner;
  }
}

/** Row i of TuckER's core times a relation. */
function mixedRow({ dim, core }: Required<Space>, relation: Float32Array, i: number): Float64Array {
  const row = new Float64Array(dim);
  for (let j = 0; j < dim; j++) {
    for (let k = 0; k < dim; k++) row[k] += relation[j] * core[(i * dim + j) * dim + k];
  }
  return row;
}

export function* termsOf(space: Space, relations: Float32Array[], typical: Float32Array): Steps<Float32Array> {
  const { model, dim } = space;
  const width = postWidth(model, dim);
  const size = (model === "tucker" ? dim : 3) * dim;
  const terms = new Float32Array(width + relations.length * size);
  if (model !== "transms" && model !== "tucker") writeCentre(space, typical, terms);
  for (const [index, relation] of relations.entries()) {
    const at = width + index * size;
    if (model === "rotate") writeRotation(dim, relation, terms, at);
    // The others' first row is r. The second is r_p for TransD, and α for TransMS.
    else if (model !== "tucker") terms.set(relation, at);
    if (model === "transms") terms.fill(relation[dim], at + dim, at + 2 * dim);
    for (let i = 0; model === "tucker" && i < dim; i++) {
      terms.set(mixedRow(space as Required<Space>, relation, i), at + i * dim);
      if (dim > 16) yield;
    }
  }
  return terms;
}
