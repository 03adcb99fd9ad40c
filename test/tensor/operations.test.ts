// Every operation, on every back end: its numbers against the reference's, and its gradients against finite differences.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { seeded } from "../../src/base/random.js";
import { jsBackend } from "../../src/tensor/backends/js.js";
import { openNativeBackend } from "../../src/tensor/backends/native.js";
import * as ops from "../../src/tensor/ops/index.js";
import { Pass } from "../../src/tensor/pass.js";
import { plan } from "../../src/tensor/plan.js";
import { viewsOf } from "../../src/tensor/program.js";
import { TYPES } from "../../src/tensor/safetensors.js";
import { dot, randomTensor, takeRows } from "../../src/tensor/tensor.js";
import { OPERATIONS } from "./operations.js";
import { compute, differentiate, everyBackend, relativeError } from "./support.js";

const BACKENDS = await everyBackend();
const draw = (dims, ...key) => randomTensor(dims, 1, seeded(...key, ...dims));

/** Rounding to bytes costs about 0.005, and 0.014 without a dot-product instruction. Beside it, GELU is rougher too. */
const TOLERANCES = { float32: [1e-5, 1e-5], float16: [1e-5, 2e-3], int8: [3e-4, 0.025] };
const toleranceOf = ({ precision }, packs) => TOLERANCES[precision][packs ? 1 : 0];

describe.each(OPERATIONS)("%s", (name, shapes, operation, { packs, step = 1e-2, moved = (x) => x } = {}) => {
  const inputs = shapes.map((dims, at) => ({ dims, data: draw(dims, name, at).data.map(moved) }));
  const apply = (pass, tensors = inputs) => operation(...tensors.map((tensor) => pass.weight(tensor)));
  const outputGradient = draw(apply(new Pass(jsBackend)).dims, name);
  const lossOf = (pass) => ops.sumAll(ops.multiply(apply(pass), pass.input(outputGradient)));

  async function resultsOn(backend) {
    const { gradients } = await differentiate({ ...inputs }, lossOf, backend);
    return [await compute(apply, backend), ...inputs.map((_, at) => gradients[at])];
  }

  /** Along a direction that is half the reference's gradient and half chance, so that a wrong one cannot hide. */
  async function finiteDifference(at, gradient) {
    const size = Math.sqrt(dot(gradient, gradient) / gradient.length);
    const direction = draw(shapes[at], "direction").data.map((value, i) => (value + gradient[i] / size) / 4);
    const lossAt = async (by) => {
      const moved = { ...inputs[at], data: inputs[at].data.map((value, i) => value + by * direction[i]) };
      return dot((await compute((pass) => apply(pass, inputs.with(at, moved)))).data, outputGradient.data);
    };
    const slope = ((await lossAt(step)) - (await lossAt(-step))) / (2 * step);
    return { direction, slope, scale: size * Math.sqrt(gradient.length * dot(direction, direction)) };
  }

  test("agrees with the reference and with finite differences, on every back end", async () => {
    const expected = await resultsOn(jsBackend);
    const differences = await Promise.all(inputs.map((_, at) => finiteDifference(at, expected[at + 1].data)));
    for (const [title, backend] of BACKENDS) {
      if (backend.onlyPacks && !packs) continue;
      const found = backend === jsBackend ? expected : await resultsOn(backend);
      const tolerance = toleranceOf(backend, packs);
      for (const [at, { data, dims }] of expected.entries()) {
        expect(found[at].dims, title).toEqual(dims);
        expect(relativeError(found[at].data, data), `${title}, result ${at}`).toBeLessThan(tolerance);
      }
      for (const [at, { direction, slope, scale }] of differences.entries()) {
        const error = Math.abs(dot(found[at + 1].data, direction) - slope) / scale;
        expect(error, `${title}, slope ${at}`).toBeLessThan(Math.max(1e-3, tolerance));
      }
    }
  });

  test.each(["float32", "int8"])("is the same to the bit on any number of threads, in %s", async (precision) => {
    const results = [];
    for (const threads of [1, 5]) {
      const backend = openNativeBackend({ precision, threads });
      const found = await resultsOn(backend).finally(backend.close);
      results.push(Buffer.concat(found.map(({ data }) => new Uint8Array(data.buffer))));
    }
    expect(results[0].equals(results[1])).toBe(true);
  });
});

describe.each(BACKENDS)("%s", (_, backend) => {
  test("gives a sequence the same numbers, alone or among others", async () => {
    const [matrix, distances] = [draw([140, 140]), draw([79, 280])];
    const layer = (x, lengths) => (pass) => {
      const y = ops.layerNorm(ops.linear(pass.input(x), ops.pack(pass.input(matrix)), { gelu: true }), 1e-5);
      const mixed = ops.attend(y, y, y, { lengths, heads: 4, distances: pass.input(distances) });
      return ops.tanh(
        ops.matmul(ops.pool(ops.attend(mixed, y, y, { lengths, heads: 2 }), lengths, "mean"), pass.input(matrix)),
      );
    };
    const lengthLists = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 2, maxLength: 6 });
    const property = fc.asyncProperty(lengthLists, async (lengths) => {
      const starts = ops.startsOf(lengths);
      const x = draw([starts.at(-1), 140]);
      const rows = Array.from({ length: lengths[1] }, (_, at) => starts[1] + at);
      const [together, alone] = await Promise.all(
        [layer(x, lengths), layer(takeRows(x, rows), [lengths[1]])].map((build) => compute(build, backend)),
      );
      expect(takeRows(together, [1])).toEqual(alone);
    });
    await fc.assert(property, { seed: 1, numRuns: 4 });
  });

  test.each([
    [640, 128],
    [512, 256],
    [768, 384],
  ])("an outlier among %d inputs reduces precision only within its own group of %d", async (inputs, group) => {
    const x = draw([2, inputs]);
    const matrix = draw([9, inputs]);
    x.data[3] = 1000;
    for (let row = 0; row < 9; row++) matrix.data.fill(0, row * inputs, row * inputs + group);
    const build = (pass) => ops.linear(pass.input(x), ops.pack(pass.input(matrix)));
    const error = relativeError((await compute(build, backend)).data, (await compute(build)).data);
    expect(error).toBeLessThan(toleranceOf(backend, true));
  });

  test("sums of the largest bytes do not overflow", async () => {
    const x = { data: new Float32Array(3072).fill(1).map((one, at) => (at % 128 ? one : 0)), dims: [1, 3072] };
    const matrix = { data: new Float32Array(2 * 3072).fill(1).fill(-1, 3072), dims: [2, 3072] };
    const { data } = await compute((pass) => ops.linear(pass.input(x), ops.pack(pass.input(matrix))), backend);
    expect(relativeError(data, Float32Array.of(3048, -3048))).toBeLessThan(toleranceOf(backend, true));
  });

  test.each(["F16", "BF16"])("widens every finite %s exactly", async (dtype) => {
    const all = Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits);
    const expected = TYPES[dtype][1](all.buffer);
    // Subnormal float32 numbers are beyond some devices.
    const halves = all.filter((_, at) => Number.isFinite(expected[at]) && Math.abs(expected[at]) > 1e-37);
    const words = { data: new Int32Array(halves.buffer), dims: [halves.length / 2] };
    const { data } = await compute((pass) => ops.widen(pass.input(words), [halves.length - 1], dtype), backend);
    expect(
      relativeError(
        data.map((value, at) => value / expected[halves[at]]),
        data.map(() => 1),
      ),
    ).toBe(0);
  });

  test("gives a table's gradient by its rows, each once", async () => {
    const table = draw([50, 3]);
    const lossOf = (pass) =>
      ops.sumAll(ops.add(ops.lookUp(pass, table, [7, 2, 7]), ops.lookUp(pass, table, [2, 9, 7])));
    const { gradients } = await differentiate({ table }, lossOf, backend);
    expect([...takeRows(gradients.table, [2, 7, 9, 0]).data]).toEqual([2, 2, 2, 3, 3, 3, 1, 1, 1, 0, 0, 0]);
  });

  test("stops for a signal", async () => {
    const pass = new Pass(backend);
    const stop = new AbortController();
    const x = pass.input(draw([300, 300]));
    const running = pass.run(
      [
        Array(200)
          .fill(x)
          .reduce((a, b) => ops.matmul(a, b)),
      ],
      stop.signal,
    );
    stop.abort(new Error("enough"));
    await expect(running).rejects.toThrow("enough");
  });
});

test("shapes that do not fit are refused before anything runs", () => {
  const pass = new Pass(jsBackend);
  const [a, b] = [pass.empty([3, 4]), pass.empty([5, 6])];
  const misfits = [
    () => ops.add(a, b),
    () => ops.matmul(a, b),
    () => ops.concat(a, b),
    () => ops.reshape(a, [-1, 5]),
    () => ops.gather(a, [3]),
    () => ops.linear(a, ops.pack(b)),
    () => ops.layerNorm(a, 1e-5, pass.empty([5])),
    () => ops.attend(a, a, a, { lengths: [2, 2], heads: 1 }),
    () => ops.attend(a, a, a, { lengths: [3], heads: 3 }),
    () => ops.attend(a, a, a, { lengths: [3], heads: 1, distances: pass.empty([3, 8]) }),
  ];
  for (const misfit of misfits) expect(misfit).toThrow(RangeError);
});

test("a plan drops what nobody reads, and a long chain needs no more memory than a short one", async () => {
  const programs = [];
  const recorder = { ...jsBackend, run: async (program) => void programs.push(program) };
  for (const length of [3, 30]) {
    await compute((pass) => {
      let x = pass.input(draw([9, 9]));
      for (let at = 0; at < length; at++) [x] = [ops.add(x, ops.tanh(x)), ops.sin(x)];
      return x;
    }, recorder);
  }
  expect(programs.map(({ steps }) => steps.length)).toEqual([7, 61]);
  expect(programs[1].slotSizes).toEqual(programs[0].slotSizes);
  const { steps, slots } = plan(programs[1].steps);
  for (const step of steps) {
    const [written] = viewsOf(step, "writes").map(({ memory }) => slots.get(memory) ?? "output");
    expect(viewsOf(step, "reads").map((view) => slots.get(view?.memory))).not.toContain(written);
  }
});
