// The reference's functions of single numbers, and its kind of view.
import type { Steps, View } from "../program.js";

/** A view whose `data` starts at its first number. */
export interface Numbers extends Pick<View, "dims" | "strides"> {
  data: Float32Array;
}

type Located<T> = T extends View ? Numbers : T;
export type Arguments<Name extends keyof Steps> = { [Key in keyof Steps[Name]]: Located<Steps[Name][Key]> };

/** Φ(x) to within 1e-7, from formula 7.1.26 of Abramowitz and Stegun. */
function normalBelow(x: number): number {
  const t = 1 / (1 + 0.3275911 * Math.SQRT1_2 * Math.abs(x));
  const series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  const tail = 0.5 * series * Math.exp(-0.5 * x * x);
  return x < 0 ? tail : 1 - tail;
}

export const FUNCTIONS: Record<Steps["map"]["fn"], (a: number, b: number) => number> = {
  copy: (a) => a,
  abs: Math.abs,
  sign: Math.sign,
  relu: (a) => Math.max(a, 0),
  sin: Math.sin,
  cos: Math.cos,
  tanh: Math.tanh,
  sigmoid: (a) => 1 / (1 + Math.exp(-a)),
  sqrt: Math.sqrt,
  reciprocal: (a) => 1 / a,
  exp: Math.exp,
  log: Math.log,
  gelu: (a) => a * normalBelow(a),
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  equal: (a, b) => Number(a === b),
  geluBack: (a, b) => b * (normalBelow(a) + (a * Math.exp(-0.5 * a * a)) / Math.sqrt(2 * Math.PI)),
};

/** What dropout multiplies the number at a place by. Every back end has this same hash. */
export function dropoutFactor(place: number, rate: number, seed: number): number {
  let bits = (place + Math.imul(seed, 0x9e3779b1)) | 0;
  bits = Math.imul(bits ^ (bits >>> 16), 0x7feb352d);
  bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
  return bits >>> 8 < Math.fround(rate) * 2 ** 24 ? 0 : 1 / (1 - rate);
}
