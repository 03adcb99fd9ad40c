import { describe, expect, test } from "vitest";
import { BACKENDS, createEngine, METHODS } from "../../src/engine/index.ts";
import { linksOf, randomGraph } from "../../src/engine/random-graph.ts";
import { expectAcs, onBackends, reference } from "./helpers.ts";

const small = randomGraph({ model: "transms", unknown: 40, known: 10 });
/** Far too large to finish pair by pair, so a test that ends has stopped it. */
const endless = randomGraph({ model: "transms", dim: 2, unknown: 2_000_000, known: 10 });

onBackends(BACKENDS, (on) => {
  test("a signal stops a call with its reason, and the engine goes on", async () => {
    const links = { ...linksOf(endless), tails: endless.unknown };
    const calls = [
      (signal) => on.engine.acs(endless, { method: "tiled", signal }),
      (signal) => on.engine.topK(links, 1, { signal }),
    ];
    for (const call of calls) {
      await expect(call(AbortSignal.timeout(150))).rejects.toMatchObject({ name: "TimeoutError" });
      await expect(call(AbortSignal.abort("enough"))).rejects.toBe("enough");
    }
    expectAcs(await on.engine.acs(small), await reference.acs(small));
  });

  test("progress rises during a call, and a callback that throws stops it", async () => {
    const seen = [];
    const graph =
      on.backend === "js"
        ? small
        : { ...endless, unknown: endless.unknown.subarray(0, on.backend === "webgpu" ? 2e6 : 6e5) };
    const onProgress = (done) => {
      if (seen.push(done) === 2) throw new Error("seen enough");
    };
    await expect(on.engine.acs(graph, { method: "tiled", onProgress })).rejects.toThrow("seen enough");
    expect(0 < seen[0] && seen[0] < seen[1] && seen[1] < 1).toBe(true);
  });

  test("progress ends at 1", async () => {
    const seen = [];
    await on.engine.acs(small, { onProgress: (done) => seen.push(done) });
    expect(seen.indexOf(1)).toBe(seen.length - 1);
  });

  test("calls may overlap, and close waits for them", async () => {
    const graphs = Array.from({ length: 12 }, (_, seed) =>
      randomGraph({ model: "transe", unknown: 1 + 30 * seed, known: 9, seed }),
    );
    const engine = await createEngine({ backend: on.backend });
    const fixed = await engine.prepare(small);
    const calls = [
      fixed.acs(small.unknown),
      ...graphs.map((graph, i) => engine.acs(graph, { method: METHODS[i % 2] })),
    ];
    fixed.close();
    await Promise.all([engine.close(), engine.close()]);
    const expected = await reference.acsMany([small, ...graphs]);
    for (const [i, result] of (await Promise.all(calls)).entries()) expectAcs(result, expected[i]);
    await expect(engine.acs(small)).rejects.toThrow("This engine is closed");
    await expect(fixed.acs(small.unknown)).rejects.toThrow("This prepared graph is closed");
  });

  test("the event loop turns during a run of small calls", async () => {
    let turned = false;
    setTimeout(() => {
      turned = true;
    });
    for (let calls = 0; !turned && calls < 20_000; calls++) await on.engine.acs(small);
    expect(turned).toBe(true);
  });
});

describe("native", () => {
  test("a small call does not wait for a large one", async () => {
    const engine = await createEngine({ backend: "native", threads: 2 });
    const stop = new AbortController();
    const large = engine.acs(endless, { method: "tiled", signal: stop.signal });
    const graph = randomGraph({ model: "transe", unknown: 5000, known: 10 });
    expect((await engine.acs(graph, { method: "tiled" })).accept).toHaveLength(5000);
    stop.abort();
    await expect(large).rejects.toThrow("aborted");
    await engine.close();
  });
});
