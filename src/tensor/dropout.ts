// ONNX Runtime's own dropout is slow and cannot be resumed from a seed. Here each row of a tensor takes a random row
// of a fixed table of masks.

import { type Random, randomIndex, seeded } from "../base/random.js";
import type { Graph, Value } from "./graph.js";
import { ANY } from "./onnx.js";
import { multiply, widthOf } from "./ops.js";
import type { Feeds } from "./runtime.js";
import { zeros } from "./tensor.js";

const MASKS = 2048;

/** Gives a function that drops out `rate` of any value whose last axis is at most `width` long. */
export function dropout(graph: Graph, name: string, rate: number, width: number): (x: Value) => Value {
  if (rate === 0) return (x) => x;
  const { onnx } = graph;
  const [table, random] = [zeros(MASKS, width), seeded(name)];
  for (let i = 0; i < table.data.length; i++) table.data[i] = random() < rate ? 0 : 1 / (1 - rate);
  const [masks, picks] = [onnx.constant(table), graph.indices(name, [ANY]).name];
  const upTo = (x: string, end: string, axis: number): string =>
    onnx.op("Slice", [x, onnx.integers(0), end, onnx.integers(axis)]);
  let uses = 0;

  return (x) => {
    const rowCount = onnx.op("ReduceProd", [onnx.op("Shape", [x.name], { end: -1 })]);
    // Each use shifts the picks, so that no two uses drop alike. Negative rows count from the table's end.
    const rows = onnx.op("Sub", [upTo(picks, rowCount, 0), onnx.constant({ data: Int32Array.of(uses++), dims: [] })]);
    const fitted = widthOf(x) === width ? masks : upTo(masks, onnx.op("Shape", [x.name], { start: -1 }), 1);
    const mask = onnx.op("Reshape", [onnx.op("Gather", [fitted, rows]), onnx.op("Shape", [x.name])]);
    return multiply(x, graph.record(mask, x.dims));
  };
}

/** What a `dropout` of that name needs with each batch, for values of up to `rows` rows. */
export function dropoutFeeds(name: string, rows: number, random: Random): Feeds {
  return { [name]: { data: new Int32Array(rows).map(() => randomIndex(MASKS, random)), dims: [rows] } };
}
