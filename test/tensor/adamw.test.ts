import { expect, test } from "vitest";
import { adamW, warmUpThenDecay } from "../../src/tensor/adamw.js";
import { largestGap } from "../encoder/support.js";

const OPTIONS = { rateOf: () => 0.1, weightDecay: 0.1, maxNorm: 1 };
const gradient = (parameter: string, values: number[], offset = 0) => ({
  parameter,
  offset,
  data: Float32Array.from(values),
});

test("three steps end where PyTorch's AdamW with clipping ends", () => {
  const weights = { w: { data: Float32Array.of(1, -2), dims: [1, 2] }, b: { data: Float32Array.of(0.5), dims: [1] } };
  const moments = {};
  for (const [at, [w0, w1, b]] of [
    [3, -4, 12],
    [0.1, 0.2, -0.2],
    [-1, 0, 2],
  ].entries()) {
    adamW(weights, moments, [gradient("w", [w0, w1]), gradient("b", [b])], { ...OPTIONS, step: at + 1 });
  }
  expect(largestGap([...weights.w.data, ...weights.b.data], [0.80332989, -1.81507909, 0.27843916])).toBeLessThan(1e-6);
});

test("a table's other rows stay as they are", () => {
  const weights = { table: { data: Float32Array.of(1, 1, 1), dims: [3, 1] } };
  adamW(weights, {}, [gradient("table", [1], 1)], { ...OPTIONS, step: 1 });
  expect([...weights.table.data]).toEqual([1, expect.closeTo(0.89), 1]);
});

test("a gradient that is not finite stops training before it spoils a weight", () => {
  const weights = { w: { data: Float32Array.of(1), dims: [1] } };
  expect(() => adamW(weights, {}, [gradient("w", [Number.NaN])], { ...OPTIONS, step: 1 })).toThrow(/diverged/);
  expect(weights.w.data[0]).toBe(1);
});

test("the rate rises for a tenth of the steps, then falls without reaching zero", () => {
  expect([1, 5, 10, 100].map((step) => warmUpThenDecay(step, 100))).toEqual([0.1, 0.5, 1, 1 / 91]);
  expect(warmUpThenDecay(1, 1)).toBe(1);
});
