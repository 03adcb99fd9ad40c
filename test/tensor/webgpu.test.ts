// What only the GPU's back end has. Its numbers are tested with the others', in operations.test.ts.
import { describe, expect, onTestFinished, test } from "vitest";
import { seeded } from "../../src/base/random.js";
import { createEngine } from "../../src/engine/index.js";
import { randomGraph } from "../../src/engine/random-graph.js";
import { AdamW } from "../../src/tensor/adamw.js";
import { jsBackend } from "../../src/tensor/backends/js.js";
import { openWebGpuBackend } from "../../src/tensor/backends/webgpu/backend.js";
import { nameOfPath, offeredPaths } from "../../src/tensor/backends/webgpu/paths.js";
import { Slicer } from "../../src/tensor/backends/webgpu/slices.js";
import * as ops from "../../src/tensor/ops/index.js";
import { Pass } from "../../src/tensor/pass.js";
import { randomTensor, rowOf, takeRows } from "../../src/tensor/tensor.js";
import { expectAcs, hasWebGpu, reference } from "../engine/helpers.js";
import { intercept, tooLarge, watchSubmissions } from "./gpu-support.js";
import { compute, everyPath, relativeError } from "./support.js";

const PATHS = await everyPath();
const [CORE] = PATHS;
const named = (paths) => paths.map((path) => [nameOfPath(path), path]);
const draw = (dims, ...key) => randomTensor(dims, 1, seeded(...key, ...dims));
const linear = (x, matrix) => (pass) => ops.linear(pass.input(x), ops.pack(pass.input(matrix)));
const square = draw([200, 200]);
/** Long enough to be cut into many submissions. */
const chain = (pass, length) =>
  Array.from({ length }).reduce((x) => ops.tanh(ops.matmul(x, pass.weight(square))), pass.weight(square));

async function open(path, options) {
  const backend = await openWebGpuBackend(path, options);
  onTestFinished(backend.close);
  return backend;
}

describe.skipIf(!hasWebGpu)("webgpu", () => {
  test.each(named(PATHS.filter(({ tile }) => tile === "large")))("%s give the small tiles' bits", async (_, path) => {
    const build = linear(draw([133, 72]), draw([260, 72]));
    const [small, own] = [await open({ ...path, tile: "small" }), await open(path, { fixedTile: true })];
    const expected = await compute(build, small);
    const { all } = watchSubmissions();
    expect(await compute(build, own)).toEqual(expected);
    await compute(build, small);
    const [ownGroups, smallGroups] = all.flatMap(({ dispatches }) => dispatches?.[1].groups ?? []);
    expect(ownGroups).toBeLessThan(smallGroups);
  });

  test.each(named(PATHS.filter(({ tile }) => tile === "small")))(
    "on %s, tiny gradients and huge outliers keep their digits, and change no other row",
    async (_, path) => {
      const backend = await open(path);
      const [x, matrix] = [draw([5, 96]), draw([12, 96])];
      const plain = await compute(linear(x, matrix), backend);
      for (const [row, factor] of [1e-12, 1e9].entries()) rowOf(x, row).set(rowOf(x, row).map((one) => one * factor));
      rowOf(x, 2).fill(3e7, 70, 71);
      rowOf(x, 3).fill(0, 0, 40);
      const [found, expected] = [await compute(linear(x, matrix), backend), await compute(linear(x, matrix))];
      for (const [row, scale] of [1e12, 1, 1, 1].entries()) {
        const [own, exact] = [found, expected].map((result) => rowOf(result, row).map((one) => one * scale));
        const tolerance = { int8: 0.025, float16: 2e-3, float32: 1e-5 }[path.precision];
        expect(relativeError(own, exact), `row ${row}`).toBeLessThan(tolerance);
      }
      expect(rowOf(found, 4)).toEqual(rowOf(plain, 4));
    },
  );

  test("a table that outgrows a buffer is read and tuned in pages", async () => {
    const tuned = [];
    const { all } = watchSubmissions();
    for (const backend of [jsBackend, await open(CORE, { pageSize: 100 })]) {
      const table = draw([50, 7]);
      const optimiser = new AdamW(backend, { table });
      const lossOf = (pass) => ops.sumAll(ops.sin(ops.lookUp(pass, table, [49, 0, 13, 14, 28, 13])));
      for (const step of [1, 2]) await optimiser.step(lossOf, { step, rateOf: () => 0.1, weightDecay: 0, maxNorm: 1 });
      const picked = await compute((pass) => ops.gather(pass.weight(table), [42, ops.NO_ROW, 0]), backend);
      await optimiser.fetch();
      tuned.push(Float32Array.of(...table.data, ...picked.data));
    }
    expect(relativeError(tuned[1], tuned[0])).toBeLessThan(1e-5);
    // The table and its two moments, in pages of 14 rows.
    expect(all.find(({ create }) => create).create).toHaveLength(3 * 4);
  });

  test("more workgroups than one dispatch takes are split", async () => {
    const x = draw([66_000, 2]);
    const found = await compute((pass) => ops.sum(pass.input(x), 1), await open(CORE));
    const rows = [0, 32_999, 33_000, 65_999];
    expect([...takeRows(found, rows).data]).toEqual(
      rows.map((row) => Math.fround(x.data[2 * row] + x.data[2 * row + 1])),
    );
  });

  test("a value that outgrows a buffer is refused, and not cut short", async () => {
    const build = (pass) => ops.sumAll(ops.tanh(ops.expand(pass.scalar(1), [2 ** 13, 2 ** 12 + 1])));
    await expect(compute(build, await open(CORE))).rejects.toThrow("larger than a buffer may be");
  });

  test("a signal stops a program between its submissions, and no other", async () => {
    const backend = await open(CORE);
    const stop = new AbortController();
    let dispatches = 0;
    intercept((command, send) => {
      dispatches += command.dispatches?.length ?? 0;
      if (dispatches > 0) stop.abort(new Error("enough"));
      return send();
    });
    const pass = new Pass(backend);
    const stopped = pass.run([chain(pass, 500)], stop.signal);
    const other = compute((own) => chain(own, 1), backend);
    await expect(stopped).rejects.toThrow("enough");
    expect(relativeError((await other).data, (await compute((own) => chain(own, 1))).data)).toBeLessThan(1e-5);
    expect(dispatches).toBeLessThan(100);
  });

  test("the engine shares the device, and neither's stop or error reaches the other", async () => {
    const backend = await open(CORE);
    const engine = await createEngine({ backend: "webgpu" });
    onTestFinished(() => engine.close());
    const graph = randomGraph({ model: "transe", unknown: 300, known: 10 });
    const expected = await compute((pass) => chain(pass, 3), backend);

    let spoils = false;
    const senders = new Set();
    intercept((command, send, gpu) => {
      if (command.op === "run" || command.dispatches) senders.add(gpu);
      return send(spoils && command.op === "submit" && command.create ? tooLarge(command) : command);
    });
    const stop = new AbortController();
    const long = randomGraph({ model: "transe", unknown: 100_000, known: 10 });
    const stopped = engine.acs(long, { method: "tiled", signal: stop.signal, onProgress: () => stop.abort() });
    const [, beside] = await Promise.all([
      expect(stopped).rejects.toThrow(),
      compute((pass) => chain(pass, 3), backend),
    ]);
    expect(beside).toEqual(expected);
    expect(await compute((pass) => chain(pass, 3), backend)).toEqual(expected);

    spoils = true;
    const failing = compute((pass) => ops.tanh(pass.weight(draw([9]))), backend);
    const [, scores] = await Promise.all([
      expect(failing).rejects.toThrow("webgpu back end failed"),
      engine.acs(graph),
    ]);
    expectAcs(scores, await reference.acs(graph));
    spoils = false;
    expect(await compute((pass) => chain(pass, 3), backend)).toEqual(expected);
    expect(senders.size).toBe(1);
  });
});

test.each([1e6, 1e8, 3e10])(
  "on a device that does %d multiply-adds a millisecond, slices settle under 100 ms",
  (rate) => {
    const slicer = new Slicer(false);
    const launches = Array.from({ length: 20 }, () => ({ groups: 100_000, groupCost: 1e6 }));
    for (let program = 0; program < 3; program++)
      for (const slice of slicer.cut(launches).slice(0, 4)) slicer.learn(slice, slice.cost / rate);
    const slices = slicer.cut(launches.slice(0, 1));
    const times = slices.map(({ cost }) => cost / rate);
    expect(Math.max(...times)).toBeLessThan(100);
    expect(Math.max(...times)).toBeGreaterThan(3);
    const parts = slices.flatMap((slice) => slice.parts);
    expect(parts.map(({ first, groups }) => first + groups)).toEqual([
      ...parts.slice(1).map(({ first }) => first),
      100_000,
    ]);
    expect(Math.max(...parts.map(({ groups }) => groups))).toBeLessThanOrEqual(65_535);
  },
);

test("an adapter is offered the paths that it has the features for", () => {
  const unit = (type, M, N, K) => ({ type, M, N, K });
  const offers = (features) =>
    offeredPaths({ dotProducts: false, half: false, units: [], subgroupSize: 32, ...features })
      .filter(({ tile }) => tile === "small")
      .map(({ kind, precision, unit: own }) => [kind, precision, own?.N].join(" ").trim());
  expect(offers({})).toEqual(["core float32"]);
  expect(offers({ dotProducts: true, half: true, units: [unit("f16", 16, 8, 8), unit("f16", 16, 16, 16)] })).toEqual([
    "core float32",
    "int8 int8",
    "half float16",
    "matrix units float16 16",
  ]);
  expect(offers({ units: [unit("f32", 8, 8, 8)] })).toEqual(["core float32", "matrix units float32 8"]);
  expect(offers({ units: [unit("f16", 64, 64, 16)] })).toEqual(["core float32"]);
});
