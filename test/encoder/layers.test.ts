// The addon's steps of an encoder, on every instruction set that runs here, against plain float64.
import fc from "fast-check";
import { beforeEach, describe, expect, test } from "vitest";
import { total } from "../../src/base/lists.js";
import { seeded } from "../../src/base/random.js";
import { loadAddon } from "../../src/device/addon.js";
import { PLAIN_KERNELS } from "../../src/tensor/adamw.js";
import { addInto, bytesOf, dot, randomTensor, rowOf, takeRows, transposed, zeros } from "../../src/tensor/tensor.js";
import { largestGap } from "./support.js";

const upTo = (max) => fc.integer({ min: 1, max });
const forAll = (arbitraries, check) => fc.assert(fc.property(fc.record(arbitraries), check), { seed: 1, numRuns: 25 });
const range = (length) => [...Array(length).keys()];
// A test draws the same numbers whichever instruction sets ran before it.
let random = seeded("layers");
beforeEach(() => {
  random = seeded("layers");
});
const normal = (...dims) => randomTensor(dims, 1, random);

const KINDS = ["plain", "causal", "single", "relative"];
const ATTENTION_SHAPES = {
  lengths: fc.array(upTo(40), { minLength: 1, maxLength: 3 }),
  heads: upTo(3),
  size: upTo(40),
};

function attentionOf(kind, { lengths, heads, size }) {
  const rows = (count) => randomTensor([count, heads * size], 0.7, random);
  const [keys, values, queries] = [
    total(lengths),
    total(lengths),
    kind === "single" ? lengths.length : total(lengths),
  ].map(rows);
  const [distanceKeys, distanceQueries] =
    kind === "relative" ? range(2).map(() => rows(2 * Math.max(...lengths) + 2 * (size % 2))) : [];
  const facts = { lengths: Uint32Array.from(lengths), heads, factor: 0.5, causal: kind === "causal" };
  return { queries, keys, values, distanceKeys, distanceQueries, ...facts };
}

/** Nudges `x` along a random line, and checks that `dy` · `forward` changes as the gradient `dx` says. */
function expectGradient(forward, x, dy, dx) {
  const [line, step] = [normal(...x.dims).data, 0.004];
  const [below, above] = [-step, step].map((by) => {
    const out = zeros(...dy.dims);
    forward({ ...x, data: x.data.map((value, i) => value + by * line[i]) }, out);
    return dot(out.data, dy.data);
  });
  const gap = Math.abs((above - below) / (2 * step) - dot(dx.data, line));
  expect(gap).toBeLessThan(2e-3 * Math.sqrt(dy.data.length));
}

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
      layers.normalise({ terms: [a, b].map((data) => ({ ...out, data })), gain, bias, epsilon: 0.01 }, out);
      const centred = range(width).map((i) => a[i] + b[i] - total([...a, ...b]) / width);
      const deviation = Math.sqrt(total(centred.map((value) => value ** 2)) / width + 0.01);
      const expected = centred.map((value, i) => (value / deviation) * gain[i] + bias[i]);
      expect(largestGap(out.data, expected)).toBeLessThan(1e-5);
    });
  });

  test.each(KINDS)("%s attention", (kind) => {
    forAll(ATTENTION_SHAPES, ({ lengths, heads, size }) => {
      const given = attentionOf(kind, { lengths, heads, size });
      const { queries, keys, values, distanceKeys, distanceQueries } = given;
      const [limit, out] = [distanceKeys?.dims[0] / 2, zeros(...queries.dims)];
      layers.attend(given, out);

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

  test("float products of any shape", () => {
    forAll({ rows: upTo(60), depth: upTo(60), columns: upTo(70) }, ({ rows, depth, columns }) => {
      const [a, b, sums, outer] = [
        normal(rows, depth),
        normal(depth, columns),
        normal(rows, columns),
        normal(rows, columns),
      ];
      const expected = exact(a, transposed(b), zeros(columns));
      layers.multiply(a, b, sums, false);
      expect(largestGap(sums.data, expected)).toBeLessThan(1e-4);
      layers.multiply(a, b, sums, true);
      expect(
        largestGap(
          sums.data.map((value) => value / 2),
          expected,
        ),
      ).toBeLessThan(1e-4);
      layers.sumOuterProducts(transposed(a), b, outer);
      expect(largestGap(outer.data, expected)).toBeLessThan(1e-4);
    });
  });

  test("the gradients of GELU and of a norm are their slopes", () => {
    forAll({ rows: upTo(4), width: fc.integer({ min: 4, max: 70 }) }, ({ rows, width }) => {
      const [x, other, dy, more, dx] = range(5).map(() => normal(rows, width));
      const norm = { gain: normal(width).data, bias: normal(width).data, epsilon: 0.01 };
      layers.normaliseBack({ ...norm, terms: [x, other] }, [dy, more], dx);
      addInto(dy.data, more.data);
      expectGradient((moved, out) => layers.normalise({ ...norm, terms: [moved, other] }, out), x, dy, dx);
      dx.data.set(dy.data);
      layers.activateBack(x, dx);
      expectGradient(layers.activate, x, dy, dx);
    });
  });

  test.each(KINDS)("the gradients of %s attention are its slopes", (kind) => {
    forAll(ATTENTION_SHAPES, (shape) => {
      const [given, parts] = [attentionOf(kind, shape), ["queries", "keys", "values"]];
      const [dy, ...gradients] = ["queries", ...parts].map((part) => normal(...given[part].dims));
      layers.attendBack(given, dy, ...gradients);
      for (const [at, part] of parts.entries())
        expectGradient((moved, out) => layers.attend({ ...given, [part]: moved }, out), given[part], dy, gradients[at]);
    });
  });

  test("threads change no bit", () => {
    const crews = [layers, layers.withThreads(3)];
    forAll({ rows: upTo(400), size: upTo(20) }, ({ rows, size }) => {
      const attention = attentionOf("relative", { lengths: range(rows).map(() => 2), heads: 5, size });
      const [{ keys: x, values: y }, width] = [attention, 5 * size];
      const [square, bias] = [normal(width, width), normal(width).data];
      const [packed, norm] = [
        new Uint8Array(layers.packedBytes(width, width)),
        { terms: [x, y], gain: bias, bias, epsilon: 1 },
      ];
      layers.pack(square, bias, packed);
      const [alone, shared] = crews.map((crew) => {
        const outs = [zeros(width, width), ...range(9).map(() => zeros(...x.dims))];
        crew.sumOuterProducts(x, y, outs[0]);
        crew.linear(x, packed, true, outs[1]);
        crew.multiply(x, square, outs[2], false);
        crew.activate(x, outs[3]);
        crew.activateBack(y, outs[3]);
        crew.normalise(norm, outs[4]);
        crew.normaliseBack(norm, [x], outs[5]);
        crew.attend(attention, outs[6]);
        crew.attendBack(attention, y, ...outs.slice(7));
        return Buffer.concat(outs.map(({ data }) => bytesOf(data)));
      });
      expect(shared.equals(alone)).toBe(true);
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
    expect(() => layers.multiply(x, x, zeros(4, 8), false)).toThrow(RangeError);
    expect(() => layers.activate(x, zeros(3, 8))).toThrow(RangeError);
    const attention = { queries: x, keys: x, values: x, heads: 2, factor: 1 };
    expect(() => layers.attend({ ...attention, lengths: Uint32Array.of(5) }, zeros(4, 8))).toThrow(RangeError);
  });
});
