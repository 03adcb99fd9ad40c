// Operations on the rows of a matrix. A batch's sequences lie end to end, a token in each row, so nothing is padded.
import { groupBy, total } from "../../base/lists.js";
import { checkShapes, keptMemory, type Pass, type Value } from "../pass.js";
import { sizeOf, type Tensor } from "../tensor.js";
import { map, multiply } from "./elementwise.js";
import { compact, detach, reshape } from "./views.js";

/** The row that `gather` fills with zeros. */
export const NO_ROW = -1;

/** Each sequence's first row, and then the count of rows. */
export function startsOf(lengths: readonly number[]): number[] {
  const starts = [0];
  for (const length of lengths) starts.push(starts[starts.length - 1] + length);
  return starts;
}

/** For each token, what `value` makes of its place in its sequence and of that sequence's number. */
export function byToken(lengths: readonly number[], value: (place: number, sequence: number) => number): number[] {
  const values: number[] = [];
  for (const [sequence, length] of lengths.entries())
    for (let place = 0; place < length; place++) values.push(value(place, sequence));
  return values;
}

/** Picks entries along the first axis. They may repeat. */
export function gather(x: Value, rows: readonly number[]): Value {
  const { pass, dims } = x;
  const fit = rows.length > 0 && rows.every((row) => row >= NO_ROW && row < dims[0]);
  checkShapes(fit, "picking rows", x);
  const out = pass.empty(dims.with(0, rows.length));
  const table = reshape(detach(x), [dims[0], -1]);
  pass.emit({ kernel: "gather", out: reshape(out, [rows.length, -1]), table, rows: pass.integers(rows) });
  return pass.record(out, [x], (dy) => {
    const { distinct, sums } = sumByRow(dy, rows);
    const places = new Array<number>(dims[0]).fill(NO_ROW);
    for (const [place, row] of distinct.entries()) if (row !== NO_ROW) places[row] = place;
    return [gather(sums, places)];
  });
}

/** Adds up the entries of `x` that stand for the same row. Their order is fixed, so no threads race for a sum. */
export function sumByRow(x: Value, rows: readonly number[]): { distinct: number[]; sums: Value } {
  const places = groupBy(rows.keys(), (at) => rows[at]);
  const distinct = [...places.keys()];
  if (distinct.length === rows.length) return { distinct, sums: x };
  const groups = [...places.values()];
  const counts = groups.map(({ length }) => length);
  return { distinct, sums: pool(gather(x, groups.flat()), counts, "sum") };
}

/** `gather` from a large weight. Only those rows get a gradient. */
export function lookUp(pass: Pass, table: Tensor, rows: readonly number[]): Value {
  return pass.leaf(table, gather(pass.valueOf(keptMemory(table), table.dims), rows), rows);
}

/** One entry for each sequence, from all of its own. */
export function pool(x: Value, lengths: readonly number[], kind: "sum" | "mean" | "max"): Value {
  const { pass, dims } = x;
  checkShapes(total(lengths) === dims[0] && lengths.every((length) => length > 0), "pooling", x);
  const width = sizeOf(dims.slice(1));
  const out = pass.empty(dims.with(0, lengths.length));
  const starts = pass.integers(startsOf(lengths));
  pass.emit({ kernel: "reduce", kind, out: reshape(out, [-1, width]), x: reshape(detach(x), [-1, width]), starts });
  return pass.record(out, [x], (dy) => {
    const owners = byToken(lengths, (_, sequence) => sequence);
    const spread = gather(dy, owners);
    if (kind === "sum") return [spread];
    if (kind === "max") return [multiply(spread, map("equal", compact(x), gather(out, owners)))];
    const shares = Float32Array.from(owners, (sequence) => 1 / lengths[sequence]);
    return [multiply(spread, pass.input({ data: shares, dims: dims.map((dim, axis) => (axis > 0 ? 1 : dim)) }))];
  });
}
