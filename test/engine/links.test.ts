import fc from "fast-check";
import { expect, test } from "vitest";
import { BACKENDS, LINK_MODELS } from "../../src/engine/index.ts";
import { linksOf, randomGraph, SPREADS } from "../../src/engine/random-graph.ts";
import { expectNear, onBackends, reference } from "./helpers.ts";

const floats = (...values) => Float32Array.from(values);

/** Worked by hand from table 2, for x = (1, 2) and z = (3, -1). */
const BY_HAND = [
  { model: "transe", relation: floats(0.5, -1), score: -3.5 },
  {
    model: "transd",
    relation: floats(0.5, -1, 1, 2),
    heads: floats(1, 2, 1, 1),
    tails: floats(3, -1, 0, 1),
    score: -12.5,
  },
  { model: "transms", relation: floats(0, 0, 2), score: -10 },
  { model: "tucker", relation: floats(1, 2), core: floats(1, 0, 0, 1, 0, 2, 1, 0), score: 9 },
  { model: "rotate", relation: floats(Math.PI / 2), score: -7 },
];

/** The k best of each row of a matrix, ties to the lower index. */
function bestOf(matrix, tails, k) {
  const indices = [];
  for (let at = 0; at < matrix.length; at += tails) {
    const order = Array.from({ length: tails }, (_, j) => j).sort((a, b) => matrix[at + b] - matrix[at + a] || a - b);
    indices.push(...order.slice(0, k));
  }
  return {
    indices: Uint32Array.from(indices),
    scores: Float32Array.from(indices, (j, i) => matrix[Math.floor(i / k) * tails + j]),
  };
}

onBackends(BACKENDS, (on) => {
  test.each(BY_HAND)("$model scores a link as the paper does", async ({ score, ...links }) => {
    expectNear(await on.engine.score({ dim: 2, heads: floats(1, 2), tails: floats(3, -1), ...links }), [score]);
  });

  test.each(LINK_MODELS)("%s: score matches the reference, and topK picks from the same scores", async (model) => {
    const shapes = fc.record({
      dim: fc.constantFrom(2, 6, 8, 20),
      unknown: fc.constantFrom(1, 5, 48, 49, 130),
      known: fc.constantFrom(1, 15, 16, 33, 257, 600),
      spread: fc.constantFrom(...SPREADS),
      seed: fc.nat(),
    });
    const matches = fc.asyncProperty(shapes, fc.constantFrom(1, 3, 10, 40, 600), async (shape, most) => {
      const links = linksOf(randomGraph({ model, ...shape }));
      const matrix = await on.engine.score(links);
      expectNear(matrix, await reference.score(links));
      const k = Math.min(most, shape.known);
      const [actual, expected] = [await on.engine.topK(links, k), bestOf(matrix, shape.known, k)];
      expect(actual.indices.join()).toBe(expected.indices.join());
      expectNear(actual.scores, expected.scores, 1e-6);
    });
    await fc.assert(matches, { seed: 6, numRuns: 10, endOnFailure: true });
  });

  test("topK keeps up with tails that only get better", async () => {
    const tails = Float32Array.from({ length: 20_000 }, (_, j) => j >> 1);
    const { indices } = await on.engine.topK(
      { model: "transe", dim: 1, relation: floats(0), heads: floats(1e4), tails },
      3,
    );
    expect([...indices]).toEqual([19_998, 19_999, 19_996]);
  });

  test("no heads or no tails give empty results", async () => {
    const links = linksOf(randomGraph({ model: "transe", unknown: 3, known: 3 }));
    expect(await on.engine.score({ ...links, tails: floats() })).toEqual(floats());
    expect(await on.engine.topK({ ...links, heads: floats() }, 2)).toEqual({
      indices: new Uint32Array(),
      scores: floats(),
    });
  });
});
