import { describe, expect, test } from "vitest";
import { AdamW, warmUpThenDecay } from "../../src/tensor/adamw.js";
import { add, lookUp, multiply, sumAll } from "../../src/tensor/ops/index.js";
import { largestGap } from "../encoder/support.js";
import { everyBackend } from "./support.js";

const OPTIONS = { step: 1, rateOf: () => 0.1, weightDecay: 0.1, maxNorm: 1 };
const tensor = (values, dims = [values.length]) => ({ data: Float32Array.from(values), dims });
/** A loss whose gradient for `weight` is `slopes`. */
const sloping = (pass, weight, slopes) => sumAll(multiply(pass.weight(weight), pass.input(tensor(slopes))));

describe.each(await everyBackend())("on %s", (_, backend) => {
  test("three steps end where PyTorch's AdamW with clipping ends", async () => {
    const [w, b] = [tensor([1, -2], [1, 2]), tensor([0.5])];
    const optimiser = new AdamW(backend, { w, b });
    for (const [at, [w0, w1, b0]] of [
      [3, -4, 12],
      [0.1, 0.2, -0.2],
      [-1, 0, 2],
    ].entries()) {
      const lossOf = (pass) => add(sloping(pass, w, [w0, w1]), sloping(pass, b, [b0]));
      await optimiser.step(lossOf, { ...OPTIONS, step: at + 1 });
    }
    await optimiser.fetch();
    expect(largestGap([...w.data, ...b.data], [0.80332989, -1.81507909, 0.27843916])).toBeLessThan(1e-6);
  });

  test("a table's other rows stay as they are", async () => {
    const table = tensor([1, 1, 1], [3, 1]);
    const optimiser = new AdamW(backend, { table });
    expect(await optimiser.step((pass) => sumAll(lookUp(pass, table, [1, 1])), OPTIONS)).toBe(2);
    await optimiser.fetch();
    expect([...table.data]).toEqual([1, expect.closeTo(0.89), 1]);
  });

  test("a gradient that is not finite stops training before it spoils a weight", async () => {
    const w = tensor([1]);
    const optimiser = new AdamW(backend, { w });
    await expect(optimiser.step((pass) => sloping(pass, w, [Number.NaN]), OPTIONS)).rejects.toThrow(/diverged/);
    await optimiser.fetch();
    expect(w.data[0]).toBe(1);
  });
});

test("the rate rises for a tenth of the steps, then falls without reaching zero", () => {
  expect([1, 5, 10, 100].map((step) => warmUpThenDecay(step, 100))).toEqual([0.1, 0.5, 1, 1 / 91]);
  expect(warmUpThenDecay(1, 1)).toBe(1);
});
