// The addon's steps of an encoder, on every instruction set that runs here, against plain float64.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadAddon } from "../../src/engine/native/addon.js";
import { PLAIN_KERNELS } from "../../src/tensor/adamw.js";
import { total } from "../../src/tensor/lists.js";
import { randomTensor, seeded } from "../../src/tensor/random.js";
import { dot, rowOf, takeRows, zeros } from "../../src/tensor/tensor.js";
import { largestGap } from "./support.js";

const upTo = (max) => fc.integer({ min: 1, max });
const forAll = (arbitraries, check) => fc.assert(fc.property(fc.record(arbitraries), check), { seed: 1, numRuns: 25 });
const range = (length) => [...Array(length).keys()];
const random = seeded("layers");
const normal = (...dims) => randomTensor(dims, 1, random);

describe.each(loadAddon().layers)("on $instructionSet", (layers) => {
  function linear(x, weight, bias, gelu = false) {
    const [packed, out] = [new Uint8Array(layers.packedBytes(...weight.dims)), zeros(x.dims[0], weight.dims[0])];
    layers.pack(weight, bias.data, packed);
    layers.linear(x, packed, gelu, out);
    return out;
  }
  const exact = (x, weight, bias) =>
    range(x.dims[0]).flatMap((row) => [...bias.data].map((b, at) => b + dot(rowOf(x, row), rowOf(weight, at))));

  test("a linear layer of any shape is within rounding, and a row is the same alone", () => {
    forAll({ rows: upTo(110), inputs: upTo(300), outputs: upTo(70) }, ({ rows, inputs, outputs }) => {
      const [x, weight, bias] = [normal(rows, inputs), normal(outputs, inputs), normal(outputs)];
      const out = linear(x, weight, bias);
      expect(largestGap(out.data, exact(x, weight, bias))).toBeLessThan(0.1 * Math.sqrt(inputs));
      expect(linear(takeRows(x, [rows - 1]), weight, bias).data).toEqual(rowOf(out, rows - 1));
    });
  });

  test.each([1, -1])("the largest inputs times weights that are all %d do not overflow", (sign) => {
    const [x, weight, bias] = [zeros(2, 256), zeros(1, 256), zeros(1)];
    x.data.fill(5).fill(-5, 255, 511);
    x.data[0] = 0;
    weight.data.fill(sign);
    expect(largestGap(linear(x, weight, bias).data, exact(x, weight, bias))).toBeLessThan(0.06 * 5 * 255);
  });

  test("an outlier costs only its own group of inputs digits", () => {
    const [x, weight, bias] = [normal(1, 256), normal(8, 256), zeros(8)];
    x.data[0] = 1e4;
    for (const row of range(8)) rowOf(weight, row).fill(0, 0, 128);
    expect(largestGap(linear(x, weight, bias).data, exact(x, weight, bias))).toBeLessThan(1);
  });

  test("GELU", () => {
    const bias = { data: Float32Array.of(-300, -2, -1, 0, 0.5, 1, 3, 300) };
    const expected = [0, -0.0455, -0.158655, 0, 0.345731, 0.841345, 2.99595, 300];
    expect(largestGap(linear(zeros(1, 1), zeros(8, 1), bias, true).data, expected)).toBeLessThan(5e-4);
  });

  test("normalising a sum", () => {
    forAll({ width: upTo(100) }, ({ width }) => {
      const [[a, b, gain, bias], out] = [range(4).map(() => normal(width).data), zeros(1, width)];
      layers.normalise([a, b], gain, bias, 0.01, out);
      const centred = range(width).map((i) => a[i] + b[i] - total([...a, ...b]) / width);
      const deviation = Math.sqrt(total(centred.map((value) => value ** 2)) / width + 0.01);
      const expected = centred.map((value, i) => (value / deviation) * gain[i] + bias[i]);
      expect(largestGap(out.data, expected)).toBeLessThan(1e-5);
    });
  });

  test.each(["plain", "causal", "single", "relative"])("%s attention", (kind) => {
    const lengths = fc.array(upTo(40), { minLength: 1, maxLength: 3 });
    forAll({ lengths, heads: upTo(2), size: upTo(18) }, ({ lengths, heads, size }) => {
      const [tokens, width, limit] = [total(lengths), heads * size, Math.max(...lengths) + 2];
      const [keys, values, queries] = [tokens, tokens, kind === "single" ? lengths.length : tokens].map((rows) =>
        normal(rows, width),
      );
      const [distanceKeys, distanceQueries] = kind === "relative" ? range(2).map(() => normal(2 * limit, width)) : [];
      const [given, out] = [{ queries, keys, values, distanceKeys, distanceQueries }, zeros(...queries.dims)];
      layers.attend(
        { ...given, lengths: Uint32Array.from(lengths), heads, factor: 0.5, causal: kind === "causal" },
        out,
      );

      const mixed = (sequence, i, head) => {
        const [start, part] = [
          total(lengths.slice(0, sequence)),
          (m, row) => rowOf(m, row).subarray(head * size, (head + 1) * size),
        ];
        const query = part(queries, kind === "single" ? sequence : start + i);
        const weights = range(kind === "causal" ? i + 1 : lengths[sequence]).map((j) => {
          const key = part(keys, start + j);
          const far = distanceKeys
            ? dot(query, part(distanceKeys, limit - 1 + j - i)) + dot(key, part(distanceQueries, limit - 1 + i - j))
            : 0;
          return Math.exp(0.5 * (dot(query, key) + far));
        });
        return range(size).map((k) => total(weights.map((w, j) => w * part(values, start + j)[k])) / total(weights));
      };
      const expected = lengths.map((length, sequence) =>
        range(kind === "single" ? 1 : length).map((i) => range(heads).map((head) => mixed(sequence, i, head))),
      );
      expect(largestGap(out.data, expected.flat(3))).toBeLessThan(2e-5);
    });
  });

  test("the optimiser's passes are those in JavaScript", () => {
    forAll({ length: upTo(3000) }, ({ length }) => {
      const [gradient, ...state] = range(4).map(() => normal(length).data);
      state[2] = state[2].map(Math.abs);
      const [ours, plain] = [layers, PLAIN_KERNELS].map((kernels) => {
        const copy = state.map((values) => values.slice());
        kernels.adamStep(gradient, ...copy, Float32Array.of(0.5, 0.1, 0.2, 0.9, 0.3, 0.01));
        return [kernels.sumOfSquares(gradient) / length, ...copy.flatMap((values) => [...values])];
      });
      expect(largestGap(ours, plain)).toBeLessThan(1e-5);
    });
  });

  test("shapes that do not fit are refused", () => {
    expect(() => linear(normal(2, 300), normal(4, 8), normal(4))).toThrow(RangeError);
    expect(() => linear(normal(2, 8), normal(4, 8), normal(3))).toThrow(RangeError);
    const x = normal(4, 8);
    const attention = { queries: x, keys: x, values: x, heads: 2, factor: 1 };
    expect(() => layers.attend({ ...attention, lengths: Uint32Array.of(5) }, zeros(4, 8))).toThrow(RangeError);
  });
});
