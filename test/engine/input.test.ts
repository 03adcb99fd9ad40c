import { expect, test } from "vitest";
import { BACKENDS, createEngine, InputError } from "../../src/engine/index.ts";
import { linksOf, randomGraph } from "../../src/engine/random-graph.ts";
import { onBackends } from "./helpers.ts";

const graph = randomGraph({ model: "tucker", dim: 4, unknown: 6, known: 5, pool: 3 });
const links = linksOf(graph);

async function expectRefusal(call, message) {
  await expect(call).rejects.toThrow(InputError);
  await expect(call).rejects.toThrow(message);
}

onBackends(BACKENDS, (on) => {
  test.each([
    [{ model: "transx" }, /^model must be one of transe, .* 'transx'/],
    [{ dim: 0 }, /^dim/],
    [{ dim: 4.5 }, /^dim/],
    [{ dim: 1e9 }, /^dim .* 1 to 512/],
    [{ model: "rotate", dim: 3 }, /^dim must be even/],
    [{ maxChain: 0 }, /^maxChain/],
    [{ maxChain: undefined }, /^maxChain/],
    [{ core: undefined }, /^core/],
    [{ agree: graph.agree.subarray(1) }, /^agree must hold 4 numbers/],
    [{ disagree: [...graph.disagree] }, /^disagree must be a Float32Array/],
    [{ known: new Float32Array(), knownStances: new Uint8Array() }, /^known is empty/],
    [{ knownStances: graph.knownStances.subarray(1) }, /^knownStances holds 4 stances/],
    [{ knownStances: graph.knownStances.with(2, 2) }, /^knownStances\[2\]/],
    [{ pool: graph.pool.subarray(0, 4) }, /^pool must hold two/],
    [{ unknown: graph.unknown.subarray(1) }, /^unknown holds 23 numbers/],
    [{ unknown: Float64Array.from(graph.unknown) }, /^unknown .* Float64Array/],
  ])("a graph of the wrong shape is refused: %#", (change, message) =>
    expectRefusal(on.engine.acs({ ...graph, ...change }), message),
  );

  test.each([Number.NaN, Number.POSITIVE_INFINITY, -1e20])(
    "%d is refused wherever it is, by field and index",
    async (bad) => {
      for (const field of ["agree", "disagree", "core", "known", "pool", "unknown"]) {
        const broken = { ...graph, [field]: graph[field].with(3, bad) };
        await expectRefusal(on.engine.acs(broken), `${field}[3]`);
        await expectRefusal(on.engine.acsMany([graph, broken]), `graphs[1]: ${field}[3]`);
        await expectRefusal(
          on.engine.prepare(broken).then((fixed) => fixed.acs(broken.unknown)),
          `${field}[3]`,
        );
      }
      for (const field of ["relation", "core", "heads", "tails"]) {
        await expectRefusal(on.engine.score({ ...links, [field]: links[field].with(1, bad) }), `${field}[1]`);
      }
    },
  );

  test.each(["tiled", "sorted"])(
    "a bad value late in a large graph stops the work that has begun, %s",
    async (method) => {
      const large = randomGraph({ model: "transms", unknown: 200_000, known: 10 });
      large.unknown.fill(Number.NaN, 1_500_000);
      await expectRefusal(on.engine.acs(large, { method }), "unknown[1500000]");
      expect((await on.engine.acs(graph)).accept).toHaveLength(6);
    },
  );

  test("wrong arguments are refused", async () => {
    await expectRefusal(on.engine.acs(null), /^graph must be an object/);
    await expectRefusal(on.engine.acs(graph, { method: "fast" }), /^method/);
    await expectRefusal(on.engine.acs(graph, { signal: true }), /^signal/);
    await expectRefusal(on.engine.acsMany(graph), /^graphs/);
    await expectRefusal(on.engine.topK(links, 0), /^k must/);
    await expectRefusal(on.engine.topK(links, 6), /^k is 6, but tails holds only 5/);
    const many = new Float32Array(4 * 40_000);
    await expectRefusal(on.engine.score({ ...links, heads: many, tails: many }), /past the limit/);
  });
});

test("wrong engine options are refused", async () => {
  await expectRefusal(createEngine({ backend: "cuda" }), /^backend must be one of auto, webgpu, native, js/);
  await expectRefusal(createEngine({ threads: 0 }), /^threads/);
});
