// Functions of one or two numbers, with NumPy's broadcasting.
import { type Random, randomIndex } from "../../base/random.js";
import type { Value } from "../pass.js";
import type { Steps } from "../program.js";
import { compact, detach, expand } from "./views.js";

type Name = Steps["map"]["fn"];

/** It has no gradient rule. `b` has the dims of `a`. */
export function map(fn: Name, a: Value, b?: Value): Value {
  const out = a.pass.empty(a.dims);
  a.pass.emit({ kernel: "map", fn, out, a, b });
  return out;
}

/** `gradient` is given the output's gradient, the input and the output. */
function unary(fn: Name, gradient: (dy: Value, x: Value, y: Value) => Value): (x: Value) => Value {
  return (x) => {
    const y = map(fn, x);
    return x.pass.record(y, [x], (dy) => [gradient(dy, x, y)]);
  };
}

function binary(fn: Name, gradients: (dy: Value, a: Value, b: Value) => Value[]): (a: Value, b: Value) => Value {
  return (first, second) => {
    const rank = Math.max(first.dims.length, second.dims.length);
    const lengthOf = ({ dims }: Value, axis: number): number => dims[axis + dims.length - rank] ?? 1;
    const dims = Array.from({ length: rank }, (_, axis) => Math.max(lengthOf(first, axis), lengthOf(second, axis)));
    const a = expand(first, dims);
    const b = expand(second, dims);
    return a.pass.record(map(fn, a, b), [a, b], (dy) => gradients(dy, a, b));
  };
}

const addTwo = binary("add", (dy) => [dy, dy]);
export const subtract = binary("subtract", (dy) => [dy, scale(dy, -1)]);
export const multiply: typeof addTwo = binary("multiply", (dy, a, b) => [multiply(dy, b), multiply(dy, a)]);

export function add(first: Value, ...others: Value[]): Value {
  return others.reduce((sum, term) => addTwo(sum, term), first);
}

export function scale(x: Value, factor: number): Value {
  return multiply(x, x.pass.scalar(factor));
}

export function shift(x: Value, term: number): Value {
  return add(x, x.pass.scalar(term));
}

type Unary = (x: Value) => Value;
const oneMinus: Unary = (x) => subtract(x.pass.scalar(1), x);

export const abs = unary("abs", (dy, x) => multiply(dy, map("sign", x)));
export const relu = unary("relu", (dy, _, y) => multiply(dy, map("sign", y)));
export const sin: Unary = unary("sin", (dy, x) => multiply(dy, cos(x)));
export const cos: Unary = unary("cos", (dy, x) => multiply(dy, scale(sin(x), -1)));
export const tanh = unary("tanh", (dy, _, y) => multiply(dy, oneMinus(multiply(y, y))));
export const sigmoid = unary("sigmoid", (dy, _, y) => multiply(dy, multiply(y, oneMinus(y))));
export const reciprocal = unary("reciprocal", (dy, _, y) => multiply(dy, scale(multiply(y, y), -1)));
export const sqrt = unary("sqrt", (dy, _, y) => multiply(dy, reciprocal(add(y, y))));
export const exp = unary("exp", (dy, _, y) => multiply(dy, y));
export const log = unary("log", (dy, x) => multiply(dy, reciprocal(x)));
export const gelu = unary("gelu", (dy, x) => map("geluBack", x, dy));

export function leakyRelu(x: Value, slope: number): Value {
  return add(scale(x, slope), scale(relu(x), 1 - slope));
}

/** A seed that float32 holds exactly. */
export function dropoutSeed(random: Random): number {
  return randomIndex(2 ** 24, random);
}

/** Zeroes `rate` of the numbers and scales the others up. The mask is a hash of the seed and the place, so none is kept. */
export function dropout(x: Value, rate: number, seed: number): Value {
  if (rate === 0) return x;
  const out = x.pass.empty(x.dims);
  x.pass.emit({ kernel: "dropout", out, x: compact(detach(x)), rate, seed });
  return x.pass.record(out, [x], (dy) => [dropout(dy, rate, seed)]);
}
