// Operations that only move numbers. Most give another view of the same memory, and cost nothing.
import { checkShapes, compactStrides, type Value } from "../pass.js";
import type { Steps, View } from "../program.js";
import { sizeOf } from "../tensor.js";

export function widthOf({ dims }: Pick<View, "dims">): number {
  return dims[dims.length - 1];
}

export function sameDims(a: readonly number[], b: readonly number[]): boolean {
  return a.length === b.length && a.every((dim, axis) => dim === b[axis]);
}

export function isCompact({ dims, strides }: View): boolean {
  for (let axis = dims.length - 1, stride = 1; axis >= 0; stride *= dims[axis--])
    if (dims[axis] > 1 && strides[axis] !== stride) return false;
  return true;
}

function copyInto(out: View, x: Value): void {
  x.pass.emit({ kernel: "map", fn: "copy", out, a: x });
}

/** The same numbers in row-major order, with no gaps. */
export function compact(x: Value): Value {
  if (isCompact(x)) return x;
  const out = x.pass.empty(x.dims);
  copyInto(out, x);
  return x.pass.record(out, [x], (dy) => [dy]);
}

/** The same numbers, with no gradient. */
export function detach(x: Value): Value {
  return x.learns ? { ...x, learns: false } : x;
}

/** A copy that outlives its pass. `Pass.valueOf` brings it into another. */
export function keep(x: Value): Pick<View, "memory" | "dims"> {
  const out = x.pass.empty(x.dims, "kept");
  copyInto(out, x);
  return { memory: out.memory, dims: x.dims };
}

/** One axis may be −1, for whatever is left. */
export function reshape(x: Value, given: readonly number[]): Value {
  if (sameDims(x.dims, given)) return compact(x);
  const dims = given.map((dim) => (dim < 0 ? -sizeOf(x.dims) / sizeOf(given) : dim));
  checkShapes(sizeOf(dims) === sizeOf(x.dims) && dims.every(Number.isInteger), "reshape", x, { dims: given });
  const source = compact(x);
  return x.pass.record({ ...source, dims, strides: compactStrides(dims) }, [source], (dy) => [reshape(dy, x.dims)]);
}

/** Adds an axis of length 1 at `axis`, counted from the front. */
export function unsqueeze(x: Value, axis: number): Value {
  const view = { ...x, dims: x.dims.toSpliced(axis, 0, 1), strides: x.strides.toSpliced(axis, 0, 0) };
  return x.pass.record(view, [x], (dy) => [reshape(dy, x.dims)]);
}

/** Swaps the last two axes. */
export function transpose(x: Value): Value {
  const swapped = (list: readonly number[]): number[] => [...list.slice(0, -2), ...list.slice(-2).reverse()];
  return x.pass.record({ ...x, dims: swapped(x.dims), strides: swapped(x.strides) }, [x], (dy) => [transpose(dy)]);
}

function columns(x: View, start: number, end: number): View {
  const offset = x.offset + start * x.strides[x.strides.length - 1];
  return { memory: x.memory, offset, dims: x.dims.with(-1, end - start), strides: x.strides };
}

/** Takes `start` up to `end` of the last axis. */
export function slice(x: Value, start: number, end = widthOf(x)): Value {
  checkShapes(start < end && end <= widthOf(x) && [start, end].every(Number.isInteger), "slice", x);
  return x.pass.record(columns(x, start, end), [x], (dy) => {
    const zeros = (width: number): Value => expand(x.pass.scalar(0), x.dims.with(-1, width));
    return [concat(zeros(start), dy, zeros(widthOf(x) - end))];
  });
}

/** Joins along the last axis. */
export function concat(...parts: Value[]): Value {
  if (parts.length === 1) return parts[0];
  const { pass, dims } = parts[0];
  const starts = [0];
  for (const part of parts) starts.push(starts[starts.length - 1] + widthOf(part));
  const out = pass.empty(dims.with(-1, starts[parts.length]));
  for (let at = 0; at < parts.length; at++) {
    const place = columns(out, starts[at], starts[at + 1]);
    checkShapes(sameDims(place.dims, parts[at].dims), "concat", parts[0], parts[at]);
    if (starts[at] < starts[at + 1]) copyInto(place, parts[at]);
  }
  return pass.record(out, parts, (dy) => parts.map((_, at) => slice(dy, starts[at], starts[at + 1])));
}

/** Over one axis, which stays with length 1. It has no gradient rule of its own. */
export function reduceAxis(x: Value, axis: number, kind: Steps["reduce"]["kind"]): Value {
  const inner = sizeOf(x.dims.slice(axis).slice(1));
  const out = x.pass.empty(x.dims.with(axis, 1));
  x.pass.emit({ kernel: "reduce", kind, out: reshape(out, [-1, inner]), x: reshape(detach(x), [-1, inner]) });
  return out;
}

/** Sums over one axis, which stays with length 1. */
export function sum(x: Value, axis: number): Value {
  return x.pass.record(reduceAxis(x, axis, "sum"), [x], (dy) => [expand(dy, x.dims)]);
}

export function sumAll(x: Value): Value {
  // Row by row first: short sums round less, and share out better.
  return reshape(sum(reshape(x.dims.length > 1 ? sum(x, -1) : x, [-1]), 0), []);
}

/** Repeats along the axes that it lacks at the front, and along those of length 1. */
export function expand(x: Value, dims: readonly number[]): Value {
  if (sameDims(x.dims, dims)) return x;
  const own = dims.map((_, axis) => x.dims[axis + x.dims.length - dims.length] ?? 1);
  const fit = x.dims.length <= dims.length && own.every((dim, axis) => dim === 1 || dim === dims[axis]);
  checkShapes(fit, "broadcasting", x, { dims });
  const strides = own.map((dim, axis) => (dim === 1 ? 0 : x.strides[axis + x.dims.length - dims.length]));
  return x.pass.record({ ...x, dims, strides }, [x], (dy) => {
    const summed = own.reduce((rest, dim, axis) => (dim === dims[axis] ? rest : sum(rest, axis)), dy);
    return [reshape(summed, x.dims)];
  });
}

/** From 16-bit floats, two in each of the `halves`. */
export function widen(halves: Value, dims: readonly number[], dtype: "F16" | "BF16"): Value {
  checkShapes(2 * sizeOf(halves.dims) >= sizeOf(dims), "widening", halves, { dims });
  const out = halves.pass.empty(dims);
  halves.pass.emit({ kernel: "widen", out, halves, bfloat: dtype === "BF16" });
  return out;
}
