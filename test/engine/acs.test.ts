import fc from "fast-check";
import { expect, test } from "vitest";
import { BACKENDS, LINK_MODELS, METHODS, postWidth } from "../../src/engine/index.ts";
import { randomGraph, SPREADS } from "../../src/engine/random-graph.ts";
import golden from "./golden.json";
import { expectAcs, expectNear, onBackends, reference } from "./helpers.ts";

function typed(graph) {
  const convert = ([field, value]) => {
    if (!Array.isArray(value)) return [field, value];
    return [field, field === "knownStances" ? Uint8Array.from(value) : Float32Array.from(value)];
  };
  return Object.fromEntries(Object.entries(graph).map(convert));
}

const nearEdges = (...edges) =>
  fc.tuple(fc.constantFrom(...edges), fc.integer({ min: -1, max: 1 })).map(([a, b]) => a + b);
const shapes = (models = LINK_MODELS) =>
  fc
    .record({
      model: fc.constantFrom(...models),
      dim: fc.constantFrom(1, 2, 3, 4, 6, 8, 9, 18),
      unknown: nearEdges(4, 8, 16, 48, 64, 128, 192, 256),
      known: nearEdges(2, 8, 16, 128, 256),
      pool: fc.option(nearEdges(3, 16, 128, 256), { nil: undefined, freq: 2 }),
      maxChain: fc.constantFrom(1, 2, 3, 32),
      spread: fc.constantFrom(...SPREADS),
      seed: fc.nat(),
    })
    .filter(({ model, dim }) => model !== "rotate" || dim % 2 === 0);

onBackends(BACKENDS, (on) => {
  test.each(golden.flatMap((each) => METHODS.map((method) => ({ ...each, method }))))(
    "golden: $name, $method",
    async ({ graph, accept, reject, method }) => {
      expectAcs(await on.engine.acs(typed(graph), { method }), { accept, reject });
    },
  );

  test.each(METHODS)("acsMany takes every golden graph and an empty one at once, %s", async (method) => {
    const empty = { graph: { ...golden[0].graph, unknown: [] }, accept: [], reject: [] };
    const cases = golden.toSpliced(3, 0, empty);
    const results = await on.engine.acsMany(
      cases.map(({ graph }) => typed(graph)),
      { method },
    );
    expect(results).toHaveLength(cases.length);
    for (const [i, result] of results.entries()) expectAcs(result, cases[i]);
  });

  test("a prepared graph gives the golden scores, whatever becomes of the caller's arrays", async () => {
    for (const each of golden) {
      const graph = typed(each.graph);
      const fixed = await on.engine.prepare(graph);
      for (const field of ["agree", "known", "knownStances", "pool", "core"]) graph[field]?.fill(1);
      for (const method of METHODS) expectAcs(await fixed.acs(graph.unknown, { method }), each);
      fixed.close();
    }
  });

  test("through a pool, a post scores the same alone and in a batch", async () => {
    const graph = randomGraph({ model: "transms", unknown: 300, known: 40, pool: 50 });
    const fixed = await on.engine.prepare(graph);
    const batch = await fixed.acs(graph.unknown);
    const alone = await fixed.acs(graph.unknown.subarray(8 * 77, 8 * 78));
    expectNear(alone.accept, [batch.accept[77]], 1e-6);
    expectNear(alone.reject, [batch.reject[77]], 1e-6);
    expect(await fixed.acs(new Float32Array())).toEqual({ accept: new Float64Array(), reject: new Float64Array() });
  });

  test("inputs are never changed, and may be views of shared memory", async () => {
    const graph = randomGraph({ model: "transd", unknown: 70, known: 9, pool: 5 });
    const expected = await reference.acs(graph);
    const shared = new Float32Array(new SharedArrayBuffer(4 * graph.unknown.length + 12), 12);
    shared.set(graph.unknown);
    const before = structuredClone(graph);
    for (const method of METHODS) expectAcs(await on.engine.acs({ ...graph, unknown: shared }, { method }), expected);
    expect({ ...graph, unknown: new Float32Array(shared) }).toEqual(before);
  });
});

const expectations = new Map();

/** The reference is slow, so its answers serve all back ends. */
function expectedOf(shape) {
  const key = JSON.stringify(shape);
  if (!expectations.has(key)) expectations.set(key, reference.acs(randomGraph(shape)));
  return expectations.get(key);
}

onBackends(["native", "webgpu"], (on) => {
  test.each(LINK_MODELS)("%s matches the reference at sizes around the tile edges", async (model) => {
    const matches = fc.asyncProperty(shapes([model]), async (shape) => {
      for (const method of METHODS)
        expectAcs(await on.engine.acs(randomGraph(shape), { method }), await expectedOf(shape));
    });
    await fc.assert(matches, { seed: 3, numRuns: 20, endOnFailure: true });
  });

  test("sorted and tiled agree on larger graphs", async () => {
    const sizes = fc.record({ unknown: nearEdges(1024, 2048, 4097), known: nearEdges(2, 1024, 4097) });
    const agree = fc.asyncProperty(shapes(), sizes, async (shape, size) => {
      const graph = randomGraph({ ...shape, ...size, dim: Math.min(shape.dim, 6) });
      expectAcs(await on.engine.acs(graph, { method: "sorted" }), await on.engine.acs(graph, { method: "tiled" }));
    });
    await fc.assert(agree, { seed: 4, numRuns: 25, endOnFailure: true });
  });

  test("sorted TransMS finds every sign change, whatever the scales of posts and relations", async () => {
    const scale = fc.constantFrom(0, 0.01, 0.3, 1, 4, 30);
    const exact = fc.asyncProperty(scale, scale, scale, fc.nat(), async (posts, r, alpha, seed) => {
      const graph = randomGraph({ model: "transms", dim: 1, unknown: 1500, known: 700, maxChain: 2, seed });
      for (const field of ["known", "unknown"]) graph[field] = graph[field].map((value) => value * posts);
      for (const field of ["agree", "disagree"]) graph[field] = graph[field].map((value, i) => value * (i ? alpha : r));
      const [sorted, tiled] = await Promise.all(["sorted", "tiled"].map((method) => on.engine.acs(graph, { method })));
      expectNear(sorted.accept, tiled.accept, 5e-6);
      expectNear(sorted.reject, tiled.reject, 5e-6);
    });
    await fc.assert(exact, { seed: 5, numRuns: 100, endOnFailure: true });
  });

  test("an outlier's link to itself does not drown its other links", async () => {
    for (const unknown of [5, 300]) {
      const graph = randomGraph({ model: "transms", unknown, known: 4 });
      graph.unknown.fill(1e7, 8, 16).fill(1e-12, 16, 32);
      const expected = await reference.acs(graph);
      for (const method of METHODS) expectAcs(await on.engine.acs(graph, { method }), expected);
    }
  });

  test.each(LINK_MODELS)("%s works at a dim of 130", async (model) => {
    const shape = { model, dim: 130, unknown: 21, known: 9 };
    expect(randomGraph(shape).unknown).toHaveLength(21 * postWidth(model, 130));
    for (const method of METHODS)
      expectAcs(await on.engine.acs(randomGraph(shape), { method }), await expectedOf(shape));
  });

  test("acsMany takes thousands of claims of uneven size", async () => {
    const graphs = Array.from({ length: 4200 }, (_, i) =>
      randomGraph({
        model: "transe",
        unknown: i === 300 ? 5000 : i % 13,
        known: 1 + (i % 11),
        pool: (i % 3) * 2,
        seed: i,
      }),
    );
    const expected = await reference.acsMany(graphs.toSpliced(300, 1));
    for (const method of [...METHODS, "auto"]) {
      const results = await on.engine.acsMany(graphs, { method });
      expectAcs(results.splice(300, 1)[0], await on.engine.acs(graphs[300]));
      for (const [i, result] of results.entries()) expectAcs(result, expected[i]);
    }
  });
});
