import type { Pullback, Value } from "./graph.js";
import { ANY } from "./onnx.js";

/** Undoes broadcasting: sums a gradient of shape `dims` over the axes along which `input` was repeated. */
function sumBack(gradient: string, dims: readonly number[], input: Value): string {
  const { onnx } = input.graph;
  const added = dims.length - input.dims.length;
  const sumOver = (x: string, axes: number[], keepdims: number): string =>
    axes.length === 0 ? x : onnx.op("ReduceSum", [x, onnx.integers(...axes)], { keepdims });
  const stretched = [...input.dims.keys()].filter((axis) => input.dims[axis] === 1 && dims[axis + added] !== 1);
  return sumOver(sumOver(gradient, [...Array(added).keys()], 0), stretched, 1);
}

type Slope = (dy: string) => string;

function elementwise(type: string, a: Value, b: Value, slopeA: Slope, slopeB: Slope): Value {
  const rank = Math.max(a.dims.length, b.dims.length);
  const dims = Array.from({ length: rank }, (_, axis) => {
    const [sizeA, sizeB] = [a.dims.at(axis - rank) ?? 1, b.dims.at(axis - rank) ?? 1];
    return sizeA === 1 ? sizeB : sizeA;
  });
  return a.graph.record(
    a.graph.onnx.op(type, [a.name, b.name]),
    dims,
    [a, (dy) => sumBack(slopeA(dy), dims, a)],
    [b, (dy) => sumBack(slopeB(dy), dims, b)],
  );
}

const same: Slope = (dy) => dy;

export function add(first: Value, ...others: Value[]): Value {
  return others.reduce((a, b) => elementwise("Add", a, b, same, same), first);
}

export function subtract(a: Value, b: Value): Value {
  return elementwise("Sub", a, b, same, (dy) => a.graph.onnx.op("Neg", [dy]));
}

export function multiply(a: Value, b: Value): Value {
  const times = (other: Value) => (dy: string) => a.graph.onnx.op("Mul", [dy, other.name]);
  return elementwise("Mul", a, b, times(b), times(a));
}

export function scalarLike({ graph }: Value, value: number): Value {
  return graph.record(graph.onnx.scalar(value), []);
}

export function scale(x: Value, factor: number): Value {
  return multiply(x, scalarLike(x, factor));
}

type Op = (type: string, ...inputs: string[]) => string;

/** A function of one number, from its ONNX name and its derivative at x, where it gives y. */
function unary(type: string, derivative: (op: Op, x: string, y: string, one: () => string) => string) {
  return (x: Value): Value => {
    const { onnx } = x.graph;
    const op: Op = (name, ...inputs) => onnx.op(name, inputs);
    const y = op(type, x.name);
    const pull = (dy: string): string =>
      op(
        "Mul",
        dy,
        derivative(op, x.name, y, () => onnx.scalar(1)),
      );
    return x.graph.record(y, x.dims, [x, pull]);
  };
}

export const abs = unary("Abs", (op, x) => op("Sign", x));
export const relu = unary("Relu", (op, _, y) => op("Sign", y));
export const sin = unary("Sin", (op, x) => op("Cos", x));
export const cos = unary("Cos", (op, x) => op("Neg", op("Sin", x)));
export const tanh = unary("Tanh", (op, _, y, one) => op("Sub", one(), op("Mul", y, y)));
export const sigmoid = unary("Sigmoid", (op, _, y, one) => op("Mul", y, op("Sub", one(), y)));
export const sqrt = unary("Sqrt", (op, _, y) => op("Reciprocal", op("Add", y, y)));
export const reciprocal = unary("Reciprocal", (op, _, y) => op("Neg", op("Mul", y, y)));

export function leakyRelu(x: Value, slope: number): Value {
  return add(scale(x, slope), scale(relu(x), 1 - slope));
}

/** The same numbers. Their gradient is multiplied by `share` on its way back, so 0 detaches them. */
export function dampGradient(x: Value, share: Value): Value {
  const { onnx } = x.graph;
  return x.graph.record(onnx.op("Identity", [x.name]), x.dims, [x, (dy) => onnx.op("Mul", [dy, share.name])]);
}

/** Sums over one axis, which stays with length 1. */
export function sum(x: Value, axis: number): Value {
  const { onnx } = x.graph;
  const y = onnx.op("ReduceSum", [x.name, onnx.integers(axis)]);
  return x.graph.record(y, x.dims.with(axis, 1), [x, (dy) => onnx.op("Expand", [dy, onnx.op("Shape", [x.name])])]);
}

export function sumAll(x: Value): Value {
  return reshape(sum(reshape(x, [ANY]), 0), []);
}

/** One axis may be `ANY`. */
export function reshape(x: Value, dims: readonly number[]): Value {
  const { onnx } = x.graph;
  const y = onnx.op("Reshape", [x.name, onnx.integers(...dims)]);
  return x.graph.record(y, dims, [x, (dy) => onnx.op("Reshape", [dy, onnx.op("Shape", [x.name])])]);
}

/** Gives a matrix's rows the leading axes of `like`, which may all be `ANY`. */
export function unflatten(x: Value, like: Value): Value {
  const { onnx } = x.graph;
  const shape = onnx.op("Concat", [onnx.op("Shape", [like.name], { end: -1 }), onnx.integers(widthOf(x))], { axis: 0 });
  const pull = (dy: string): string => onnx.op("Reshape", [dy, onnx.integers(ANY, widthOf(x))]);
  return x.graph.record(onnx.op("Reshape", [x.name, shape]), like.dims.with(-1, widthOf(x)), [x, pull]);
}

/** Adds an axis of length 1 at `axis`, counted from the front. */
export function unsqueeze(x: Value, axis: number): Value {
  const { onnx } = x.graph;
  const along = (type: string, value: string): string => onnx.op(type, [value, onnx.integers(axis)]);
  return x.graph.record(along("Unsqueeze", x.name), x.dims.toSpliced(axis, 0, 1), [x, (dy) => along("Squeeze", dy)]);
}

function lastAxis({ graph: { onnx } }: Value, x: string, start: number, end: number): string {
  return onnx.op("Slice", [x, onnx.integers(start), onnx.integers(end), onnx.integers(-1)]);
}

export function widthOf({ dims }: Value): number {
  return dims[dims.length - 1];
}

/** Takes `start` up to `end` of the last axis. */
export function slice(x: Value, start: number, end = widthOf(x)): Value {
  const { onnx } = x.graph;
  const none = x.dims.map(() => 0);
  const pads = [...none.with(-1, start), ...none.with(-1, widthOf(x) - end)];
  const pull = (dy: string): string => onnx.op("Pad", [dy, onnx.integers(...pads)]);
  return x.graph.record(lastAxis(x, x.name, start, end), x.dims.with(-1, end - start), [x, pull]);
}

/** Joins along the last axis. */
export function concat(...parts: Value[]): Value {
  const [{ graph, dims }] = parts;
  let end = 0;
  const pullbacks = parts.map((part): Pullback => {
    const start = end;
    end += widthOf(part);
    return [part, (dy) => lastAxis(part, dy, start, start + widthOf(part))];
  });
  const names = parts.map((part) => part.name);
  return graph.record(graph.onnx.op("Concat", names, { axis: -1 }), dims.with(-1, end), ...pullbacks);
}

function swapLastAxes({ graph, dims }: Value, x: string): string {
  const rank = dims.length;
  return graph.onnx.op("Transpose", [x], { perm: [...dims.keys()].with(-2, rank - 1).with(-1, rank - 2) });
}

/** Swaps the last two axes. ONNX Runtime folds it into a product that follows. */
export function transpose(x: Value): Value {
  const dims = [...x.dims.slice(0, -2), ...x.dims.slice(-2).reverse()];
  return x.graph.record(swapLastAxes(x, x.name), dims, [x, (dy) => swapLastAxes(x, dy)]);
}

/** Products of matrices, over leading axes that `a` and `b` share. */
export function matmul(a: Value, b: Value): Value {
  const product = (left: string, right: string): string => a.graph.onnx.op("MatMul", [left, right]);
  return a.graph.record(
    product(a.name, b.name),
    a.dims.with(-1, widthOf(b)),
    [a, (dy) => product(dy, swapLastAxes(b, b.name))],
    [b, (dy) => product(swapLastAxes(a, a.name), dy)],
  );
}

/**
 * Picks rows of a matrix, each at most once; -1 picks zeros. `inverse` holds each row's place in the result, or -1,
 * which makes the gradient a second pick and not a scatter.
 */
export function pickRows(x: Value, indices: Value, inverse: Value): Value {
  const { onnx } = x.graph;
  const width = widthOf(x);
  const zeroRow = onnx.constant({ data: new Float32Array(width), dims: [1, width] });
  const pick = (rows: string, { name }: Value): string => {
    const matrix = onnx.op("Reshape", [rows, onnx.integers(ANY, width)]);
    return onnx.op("Gather", [onnx.op("Concat", [matrix, zeroRow], { axis: 0 }), name]);
  };
  const pull = (dy: string): string => onnx.op("Reshape", [pick(dy, inverse), onnx.op("Shape", [x.name])]);
  return x.graph.record(pick(x.name, indices), [...indices.dims, width], [x, pull]);
}
