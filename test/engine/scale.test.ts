import { expect, test } from "vitest";
import { randomGraph } from "../../src/engine/random-graph.ts";
import { exactRows, sampledError } from "../../src/engine/sampled-error.ts";
import { onBackends } from "./helpers.ts";

// A million posts, at a dim that a software driver gets through in seconds.
const CASES = [
  { model: "transms", spread: "normal" },
  { model: "transms", spread: "offset" },
  { model: "transms", spread: "constant" },
  { model: "transe", spread: "offset" },
  { model: "transe", spread: "constant" },
  { model: "transd", spread: "offset" },
  { model: "rotate", spread: "clustered" },
  { model: "tucker", spread: "offset" },
];
const exact = new Map();

onBackends(["native", "webgpu"], (on) => {
  test.each(CASES)("a million $spread posts under $model match float64 on sampled rows", async (shape) => {
    const graph = randomGraph({ ...shape, dim: 2, unknown: 1_000_003, known: 20_011 });
    if (!exact.has(shape)) exact.set(shape, exactRows(graph, 3));
    const error = await sampledError(on.engine, graph, "auto", exact.get(shape));
    expect(error.score).toBeLessThan(2e-5);
    expect(error.gap).toBeLessThan(1e-3);
  });

  test.each(["constant", "offset"])("tiled sums over a million %s known posts keep their digits", async (spread) => {
    const graph = randomGraph({ model: "transms", dim: 2, unknown: 3, known: 1_000_003, spread });
    const error = await sampledError(on.engine, graph, "tiled", exactRows(graph, 2));
    expect(error.score).toBeLessThan(2e-5);
    expect(error.gap).toBeLessThan(1e-3);
  });
});
