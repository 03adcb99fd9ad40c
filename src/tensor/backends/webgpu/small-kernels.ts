// The launches of the kernels that memory bounds.
import { FUNCTIONS, type Memory, REDUCTIONS, type Steps, type View } from "../../program.js";
import { sizeOf } from "../../tensor.js";
import { accessFor, type Binding, type Launch, MOVE, pieces } from "./launch.js";

const THREADS = 256;
const ROW_THREADS = 64;
const REDUCE_THREADS = 128;

/** Shaders know each name by its capitals. */
function numbered(names: readonly string[]): Record<string, number> {
  return Object.fromEntries(names.map((name, at) => [name.toUpperCase(), at]));
}
const MAP_CONSTANTS = { THREADS, ...numbered(FUNCTIONS) };
const REDUCE_CONSTANTS = { THREADS: REDUCE_THREADS, ...numbered(REDUCTIONS) };

/** For each.wgsl, which visits every entry of `rows` × `width`. `moves` counts the numbers that a visit reads and writes. */
export function each(
  rows: number,
  width: number,
  moves: number,
  launch: Pick<Launch, "files" | "writes" | "reads"> & Partial<Launch>,
): Launch {
  return {
    ...launch,
    files: [...launch.files, "each"],
    constants: { THREADS, ...launch.constants },
    counts: { rows, width, ...launch.counts },
    groups: pieces(rows * width, THREADS),
    groupCost: THREADS * moves * MOVE,
  };
}

/** The same views with four axes, of which the last is as long as it can be. */
function merged(views: readonly View[]): View[] {
  const { dims } = views[0];
  const axes: { length: number; strides: number[] }[] = [];
  for (const [axis, length] of dims.entries()) {
    if (length === 1) continue;
    const strides = views.map((view) => view.strides[axis]);
    const joins = axes.at(-1)?.strides.every((stride, at) => stride === strides[at] * length);
    axes.push({ length: length * ((joins && axes.pop()?.length) || 1), strides });
  }
  while (axes.length < 4) axes.unshift({ length: 1, strides: views.map(() => 0) });
  const lengths = axes.map(({ length }) => length);
  return views.map(({ memory, offset }, at) => ({
    memory,
    offset,
    dims: lengths,
    strides: axes.map(({ strides }) => strides[at]),
  }));
}

export function map(step: Steps["map"]): Launch {
  const [out, a, b] = merged(step.b ? [step.out, step.a, step.b] : [step.out, step.a]);
  const access = accessFor([out, a, b]);
  const { dims } = out;
  return {
    files: ["gelu", "map"],
    constants: MAP_CONSTANTS,
    writes: { out: [access, out] },
    reads: { a: [access, a], b: [access, b] },
    axes: { dims, outStrides: out.strides, aStrides: a.strides, bStrides: b?.strides ?? [] },
    counts: { function: FUNCTIONS.indexOf(step.fn) },
    groups: pieces(sizeOf(dims.slice(0, 3)) * pieces(dims[3], 4), THREADS),
    groupCost: THREADS * 12 * MOVE,
  };
}

/** `across` threads lie along the columns. The order of a sum depends on that, and on nothing else but its terms. */
export function reduce({ out, x, starts, kind }: Steps["reduce"], across?: number): Launch {
  const [segments, width] = out.dims;
  const lanes = across ?? Math.min(32, 2 ** Math.ceil(Math.log2(width)));
  const share = pieces(x.dims[0], segments);
  return {
    files: ["reduce"],
    constants: REDUCE_CONSTANTS,
    writes: { out: ["f32", out] },
    reads: { x: ["f32", x], starts: ["i32", starts] },
    counts: { kind: REDUCTIONS.indexOf(kind), width, across: lanes, share },
    groups: segments * pieces(width, lanes),
    groupCost: (share * lanes + REDUCE_THREADS) * MOVE,
  };
}

/** Adds up the copies of `out` that lie one after another in `parts`, in their order. */
export function addParts(out: View, parts: Memory): Launch {
  const size = sizeOf(out.dims);
  const x = { memory: parts, offset: 0, dims: [parts.size / size, size], strides: [size, 1] };
  return reduce({ out: { ...out, dims: [1, size] }, x, kind: "sum" }, REDUCE_THREADS);
}

export function norm({ out, x, gain, bias, dy, epsilon }: Steps["norm"] & { dy?: View }): Launch {
  const [rows, width] = out.dims;
  const access = accessFor([out, x, gain, bias, dy]);
  const own: Launch["reads"] = dy ? { dy: [access, dy] } : { bias: [access, bias] };
  return {
    files: ["standardise", dy ? "norm-back" : "norm"],
    constants: { THREADS: ROW_THREADS },
    writes: { out: [access, out] },
    reads: { x: [access, x], gain: [access, gain], ...own },
    counts: { width },
    factors: { epsilon },
    groups: rows,
    groupCost: 4 * (width + ROW_THREADS) * MOVE,
  };
}

export function rotate({ out, x, turns, positions, direction }: Steps["rotate"]): Launch {
  return each(out.dims[0], out.dims[1], 4, {
    files: ["rotate"],
    writes: { out: ["f32", out] },
    reads: { x: ["f32", x], turns: ["f32", turns], positions: ["i32", positions] },
    counts: { xStride: x.strides[0], headWidth: turns.dims[1] },
    factors: { direction },
  });
}

export function dropout({ out, x, rate, seed }: Steps["dropout"]): Launch {
  return each(1, sizeOf(out.dims), 2, {
    files: ["mask", "dropout"],
    writes: { out: ["f32", out] },
    reads: { x: ["f32", x] },
    counts: { seed },
    factors: { rate },
  });
}

export function widen({ out, halves, bfloat }: Steps["widen"]): Launch {
  return each(1, sizeOf(out.dims), 2, {
    files: ["widen"],
    writes: { out: ["f32", out] },
    reads: { halves: ["u32", halves] },
    counts: { bfloat: Number(bfloat) },
  });
}

/** Says how many of a table's rows lie in each of its buffers. */
export type Paging = (table: View) => number;

function byPage(
  table: View,
  rowsOfPage: Paging,
  launchOf: (inPage: (view: View) => Binding, counts: Launch["counts"]) => Launch,
): Launch[] {
  const pageRows = rowsOfPage(table);
  return Array.from({ length: pieces(table.dims[0], pageRows) }, (_, page) =>
    launchOf(({ memory, offset }) => ["f32", { memory, offset, page }], { pageStart: page * pageRows, pageRows }),
  );
}

export function gather({ out, table, rows }: Steps["gather"], paging: Paging): Launch[] {
  return byPage(table, paging, (inPage, counts) =>
    each(out.dims[0], out.dims[1], 2, {
      files: ["gather"],
      writes: { out: ["f32", out] },
      reads: { table: inPage(table), picks: ["i32", rows] },
      counts,
    }),
  );
}

export function adam(step: Steps["adam"], paging: Paging): Launch[] {
  const { weight, first, second, gradient, squares, rows, maxNorm, firstRate, secondRate, keep, size, epsilon } = step;
  for (const moment of [first, second]) paging(moment);
  return byPage(weight, paging, (inPage, counts) =>
    each(gradient.dims[0], gradient.dims[1], 7, {
      files: ["adam"],
      writes: { weight: inPage(weight), firstMoment: inPage(first), secondMoment: inPage(second) },
      reads: { gradient: ["f32", gradient], squares: ["f32", squares], picks: ["i32", rows] },
      counts,
      factors: { maxNorm: Math.min(maxNorm, 1e18), firstRate, secondRate, keep, size, epsilon },
    }),
  );
}
