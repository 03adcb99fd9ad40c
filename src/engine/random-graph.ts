// Seeded graphs and links, for benchmarks and tests.
import { type LinkModel, postWidth, relationWidth } from "./link-models.js";
import type { Graph, Links } from "./types.js";

/** How a post's number comes from a normal draw. `cluster` is the same for all of a post's numbers. */
const SHAPERS = {
  normal: (draw: number): number => draw / 2,
  clustered: (draw: number, cluster: number): number => cluster + draw / 1000,
  constant: (): number => 0.7,
  offset: (draw: number): number => 100 + draw / 2,
  ties: (draw: number): number => Math.round(2 * draw) / 2,
  "heavy-tailed": (draw: number): number => draw * Math.exp(draw * draw * 0.4),
};

export type Spread = keyof typeof SHAPERS;
export const SPREADS = Object.keys(SHAPERS) as Spread[];

export interface GraphShape {
  model: LinkModel;
  unknown: number;
  known: number;
  pool?: number;
  dim?: number;
  maxChain?: number;
  spread?: Spread;
  seed?: number;
}

/** Uniform numbers in (0, 1), from a Weyl sequence through an integer hash. */
function uniforms(seed: number): () => number {
  let state = Math.imul(seed, 0x2c1b3c6d);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return (((bits ^ (bits >>> 16)) >>> 0) + 0.5) / 2 ** 32;
  };
}

export function randomGraph(shape: GraphShape): Graph {
  const { model, dim = 8, maxChain = 32, spread = "normal", seed = 1 } = shape;
  const uniform = uniforms(seed);
  const normal = (): number => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  const normals = (count: number): Float32Array => new Float32Array(count).map(normal);
  const width = postWidth(model, dim);
  const centres = normals(4 * width);
  const posts = (count: number): Float32Array => {
    const values = new Float32Array(count * width);
    for (let at = 0; at < values.length; at += width) {
      const centre = Math.floor(4 * uniform()) * width;
      for (let k = 0; k < width; k++) values[at + k] = SHAPERS[spread](normal(), centres[centre + k]);
    }
    return values;
  };
  return {
    model,
    dim,
    maxChain,
    agree: normals(relationWidth(model, dim)),
    disagree: normals(relationWidth(model, dim)),
    core: model === "tucker" ? normals(dim ** 3).map((value) => value / dim) : undefined,
    known: posts(shape.known),
    knownStances: new Uint8Array(shape.known).map(() => (uniform() < 0.6 ? 0 : 1)),
    pool: shape.pool ? posts(shape.pool) : undefined,
    unknown: posts(shape.unknown),
  };
}

/** A graph's unknown posts as heads and its known posts as tails, under its agree relation. */
export function linksOf({ model, dim, core, agree, unknown, known }: Graph): Links {
  return { model, dim, core, relation: agree, heads: unknown, tails: known };
}
