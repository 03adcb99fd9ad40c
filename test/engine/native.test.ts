import { afterEach, expect, test, vi } from "vitest";
import { loadAddon } from "../../src/device/addon.ts";
import { BackendError, createEngine, LINK_MODELS, METHODS } from "../../src/engine/index.ts";
import { linksOf, randomGraph } from "../../src/engine/random-graph.ts";
import { expectAcs, expectNear, reference } from "./helpers.ts";

afterEach(() => vi.unstubAllEnvs());

async function withNative(threads, use) {
  const engine = await createEngine({ backend: "native", threads });
  return use(engine).finally(() => engine.close());
}

test.each(loadAddon().instructionSets)("the %s kernels match the reference", async (instructionSet) => {
  vi.stubEnv("STANCEGRAPH_ISA", instructionSet);
  await withNative(2, async (engine) => {
    for (const model of LINK_MODELS) {
      const graph = randomGraph({ model, dim: 10, unknown: 271, known: 67 });
      const expected = await reference.acs(graph);
      for (const method of METHODS) expectAcs(await engine.acs(graph, { method }), expected);
      const large = randomGraph({ model, dim: 2, unknown: 9001, known: 67 });
      expectAcs(await engine.acs(large, { method: "sorted" }), await engine.acs(large, { method: "tiled" }));
      const links = linksOf(graph);
      expectNear(await engine.score(links), await reference.score(links));
      expectNear((await engine.topK(links, 5)).scores, (await reference.topK(links, 5)).scores);
    }
  });
});

test.each(LINK_MODELS)("%s gives the same bits on any number of threads", async (model) => {
  const graph = (unknown) => randomGraph({ model, dim: 10, unknown, known: 301 });
  const many = Array.from({ length: 9 }, (_, i) => graph(50 + 100 * i));
  const everything = async (engine) => {
    const results = [
      await engine.acs(graph(70_001)),
      await engine.acs(graph(5001)),
      await engine.acs(graph(4201), { method: "tiled" }),
    ];
    results.push(...(await engine.acsMany(many)), await engine.topK(linksOf(graph(1001)), 7), [
      await engine.score(linksOf(graph(1001))),
    ]);
    return Buffer.concat(results.flatMap(Object.values).map(({ buffer }) => Buffer.from(buffer)));
  };
  const alone = await withNative(1, everything);
  for (const threads of [2, 5]) expect(alone.equals(await withNative(threads, everything))).toBe(true);
});

test.each(LINK_MODELS)("tiled through a pool, a %s post gets the same bits in any batch", async (model) => {
  const graph = randomGraph({ model, unknown: 700, known: 301, pool: 290 });
  const width = graph.unknown.length / 700;
  await withNative(2, async (engine) => {
    const fixed = await engine.prepare(graph);
    const all = await fixed.acs(graph.unknown, { method: "tiled" });
    for (const size of [1, 9, 17, 25, 33, 41, 100]) {
      const some = await fixed.acs(graph.unknown.subarray(5 * width, (5 + size) * width), { method: "tiled" });
      expect(some).toEqual({ accept: all.accept.slice(5, 5 + size), reject: all.reject.slice(5, 5 + size) });
    }
  });
});

test("an instruction set that the processor lacks is an error", async () => {
  vi.stubEnv("STANCEGRAPH_ISA", "sve9");
  await expect(createEngine({ backend: "native" })).rejects.toThrow(/sve9, but this processor runs only/);
});

test("without the addon, native says how to build it, and auto goes on with one warning", async () => {
  vi.stubEnv("STANCEGRAPH_ADDON", "/no/such/addon.node");
  await expect(createEngine({ backend: "native" })).rejects.toThrow(BackendError);
  const warnings = [];
  const onWarning = (message) => warnings.push(message);
  await (await createEngine({ onWarning })).close();
  const engine = await createEngine({ onWarning });
  const graph = randomGraph({ model: "transe", unknown: 9, known: 4 });
  expectAcs(await engine.acs(graph), await reference.acs(graph));
  expect(engine.backend).toBe("js");
  expect(warnings).toEqual([expect.stringMatching(/not built.*build:addon/)]);
  expect(engine.warnings).toEqual(warnings);
  await engine.close();
});
