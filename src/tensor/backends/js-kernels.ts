// What each kernel computes, with sums in float64. The other back ends are tested against these.
import type { Steps } from "../../base/pace.js";
import type { Kernel } from "../program.js";
import { TYPES } from "../safetensors.js";
import { bytesOf, dot, sizeOf } from "../tensor.js";
import { attend, attendBack } from "./js-attention.js";
import { type Arguments, dropoutFactor, FUNCTIONS, type Numbers } from "./js-numbers.js";

function row({ data, dims, strides }: Numbers, at: number): Float32Array {
  return data.subarray(at * strides[0], at * strides[0] + dims[1]);
}

/** Where the entry lies that is at `place` in row-major order. */
function offsetOf({ dims, strides }: Numbers, place: number): number {
  let offset = 0;
  for (let axis = dims.length - 1, rest = place; axis >= 0; rest = Math.floor(rest / dims[axis--]))
    offset += (rest % dims[axis]) * strides[axis];
  return offset;
}

function map({ out, a, b = a, fn }: Arguments<"map">): undefined {
  const apply = FUNCTIONS[fn];
  const width = out.dims.at(-1) ?? 1;
  const [outStep, aStep, bStep] = [out, a, b].map(({ strides }) => strides.at(-1) ?? 0);
  for (let place = 0, size = sizeOf(out.dims); place < size; place += width) {
    const to = offsetOf(out, place);
    const fromA = offsetOf(a, place);
    const fromB = offsetOf(b, place);
    for (let i = 0; i < width; i++)
      out.data[to + i * outStep] = apply(a.data[fromA + i * aStep], b.data[fromB + i * bStep]);
  }
}

/** Adds to `out`. Four rows share each number of `b` that is read, which makes it three times as fast. */
function* addProducts(out: Numbers, a: Numbers, b: Numbers): Steps {
  const [stacks, rows, columns] = out.dims;
  const depth = a.dims[2];
  const left = a.data;
  const right = b.data;
  const leftStep = a.strides[2];
  const rightStep = b.strides[1];
  for (let at = 0; at < stacks * rows; at += Math.min(4, rows - (at % rows))) {
    const count = Math.min(4, rows - (at % rows));
    const [o0, o1, o2, o3] = [0, 1, 2, 3].map((r) => offsetOf(a, (at + Math.min(r, count - 1)) * depth));
    for (let column = 0; column < columns; column++) {
      let [s0, s1, s2, s3] = [0, 0, 0, 0];
      let from = Math.floor(at / rows) * b.strides[0] + column * b.strides[2];
      for (let k = 0, i = 0; k < depth; k++, i += leftStep, from += rightStep) {
        const factor = right[from];
        s0 += left[o0 + i] * factor;
        s1 += left[o1 + i] * factor;
        s2 += left[o2 + i] * factor;
        s3 += left[o3 + i] * factor;
      }
      const sums = [s0, s1, s2, s3];
      for (let r = 0; r < count; r++) out.data[(at + r) * columns + column] += sums[r];
    }
    yield;
  }
}

function* matmul({ out, a, b, addend }: Arguments<"matmul">): Steps {
  if (addend) map({ out, a: addend, fn: "copy" });
  else out.data.fill(0, 0, sizeOf(out.dims));
  yield* addProducts(out, a, b);
}

function* linear({ out, x, packed, bias, addend, gelu }: Arguments<"linear">): Steps {
  const inputs = x.dims[1];
  const outputs = out.dims[1];
  const stacked = ({ data, dims, strides }: Numbers): Numbers => ({
    data,
    dims: [1, ...dims],
    strides: [0, ...strides],
  });
  const b = stacked({ data: packed.data, dims: [inputs, outputs], strides: [1, inputs] });
  yield* matmul({ out: stacked(out), a: stacked(x), b, addend: addend && stacked(addend) });
  if (bias) map({ out, a: out, b: { ...out, data: bias.data, strides: [0, 1] }, fn: "add" });
  if (gelu) map({ out, a: out, fn: "gelu" });
}

function reduce({ out, x, starts, kind }: Arguments<"reduce">): undefined {
  const [segments, width] = out.dims;
  const startOf = (segment: number): number => starts?.data[segment] ?? (segment * x.dims[0]) / segments;
  for (let at = 0; at < segments * width; at++) {
    const from = startOf(Math.floor(at / width));
    const to = startOf(Math.floor(at / width) + 1);
    let result = kind === "max" ? -Infinity : 0;
    for (let own = from; own < to; own++) {
      const value = x.data[own * width + (at % width)];
      result = kind === "max" ? Math.max(result, value) : result + (kind === "squares" ? value * value : value);
    }
    out.data[at] = kind === "mean" ? result / (to - from) : result;
  }
}

function sumOf(values: Float32Array): number {
  return values.reduce((sum, value) => sum + value, 0);
}

/** A row at a mean of 0 and a deviation of 1, and what it was multiplied by. */
function standardised(values: Float32Array, epsilon: number): [Float32Array, number] {
  const mean = sumOf(values) / values.length;
  const centred = values.map((value) => value - mean);
  const factor = 1 / Math.sqrt(dot(centred, centred) / values.length + epsilon);
  return [centred.map((value) => value * factor), factor];
}

function fillRows(out: Numbers, valuesOf: (at: number) => Float32Array): undefined {
  for (let at = 0; at < out.dims[0]; at++) row(out, at).set(valuesOf(at));
}

function adam(step: Arguments<"adam">): undefined {
  const { gradient, squares, rows, maxNorm, firstRate, secondRate, keep, size, epsilon } = step;
  if (!Number.isFinite(squares.data[0])) return;
  const clip = Math.min(1, maxNorm / Math.sqrt(squares.data[0]));
  for (let at = 0; at < gradient.dims[0]; at++) {
    const [weight, first, second] = [step.weight, step.first, step.second].map((part) =>
      row(part, rows?.data[at] ?? at),
    );
    row(gradient, at).forEach((slope, i) => {
      first[i] += firstRate * (slope * clip - first[i]);
      second[i] += secondRate * ((slope * clip) ** 2 - second[i]);
      weight[i] = weight[i] * keep - (size * first[i]) / (Math.sqrt(second[i]) + epsilon);
    });
  }
}

/** Those that take long yield between their parts. */
export const JS_KERNELS: { [Name in Kernel]: (step: Arguments<Name>) => Steps | undefined } = {
  map,
  matmul,
  reduce,
  gather: ({ out, table, rows }) =>
    fillRows(out, (at) => (rows.data[at] < 0 ? new Float32Array(out.dims[1]) : row(table, rows.data[at]))),
  norm: ({ out, x, gain, bias, epsilon }) =>
    fillRows(out, (at) =>
      standardised(row(x, at), epsilon)[0].map((value, i) => value * (gain?.data[i] ?? 1) + (bias?.data[i] ?? 0)),
    ),
  normBack: ({ out, x, dy, gain, epsilon }) =>
    fillRows(out, (at) => {
      const [unit, factor] = standardised(row(x, at), epsilon);
      const slopes = row(dy, at).map((slope, i) => slope * (gain?.data[i] ?? 1));
      const mean = sumOf(slopes) / unit.length;
      const along = dot(slopes, unit) / unit.length;
      return slopes.map((slope, i) => (slope - mean - unit[i] * along) * factor);
    }),
  rotate: ({ out, x, turns, positions, direction }) =>
    fillRows(out, (at) => {
      const turn = row(turns, positions.data[at]);
      const half = turns.dims[1] / 2;
      return row(x, at).map((value, i, all) => {
        const partner = i % (2 * half) < half ? -all[i + half] : all[i - half];
        return value * turn[i % half] + direction * partner * turn[half + (i % half)];
      });
    }),
  dropout({ out, x, rate, seed }) {
    out.data.set(x.data.subarray(0, sizeOf(x.dims)).map((value, place) => value * dropoutFactor(place, rate, seed)));
  },
  attend,
  attendBack,
  widen({ out, halves, bfloat }) {
    const bytes = bytesOf(halves.data).slice(0, 2 * sizeOf(out.dims));
    out.data.set(TYPES[bfloat ? "BF16" : "F16"][1](bytes.buffer));
  },
  pack: ({ out, matrix }) =>
    map({ out: { ...matrix, data: out.data, strides: [matrix.dims[1], 1] }, a: matrix, fn: "copy" }),
  linear,
  adam,
};
