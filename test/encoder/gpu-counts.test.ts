// What a batch costs on a GPU, counted in the commands that reach it.
import { describe, expect, onTestFinished, test } from "vitest";
import { total } from "../../src/base/lists.js";
import { batching, networkRunner } from "../../src/encoder/running/batching.js";
import { loadNetwork } from "../../src/encoder/running/load.js";
import { openWebGpuBackend } from "../../src/tensor/backends/webgpu/backend.js";
import { nameOfPath } from "../../src/tensor/backends/webgpu/paths.js";
import { hasWebGpu } from "../engine/helpers.js";
import { watchSubmissions } from "../tensor/gpu-support.js";
import { everyPath } from "../tensor/support.js";
import { TINY_MODELS, tinyModel, withStored } from "./support.js";

const PATHS = (await everyPath()).filter(({ tile }) => tile === "small");
const sequence = (length) => ({ ids: Array.from({ length }, (_, at) => 5 + at), types: Array(length).fill(0) });
const dispatchesOf = (submissions) => submissions.flatMap(({ dispatches = [] }) => dispatches).length;

async function load(stored, path) {
  const backend = await openWebGpuBackend(path);
  onTestFinished(backend.close);
  return { backend, network: await loadNetwork(stored, { backend, maxTokens: 40 }) };
}

describe.skipIf(!hasWebGpu)("on a GPU", () => {
  const cases = TINY_MODELS.flatMap((kind) => PATHS.map((path) => [kind, nameOfPath(path), path]));

  test.each(cases)("%s on %s: one upload, one readback, no allocation, and few dispatches", (kind, _, path) =>
    withStored(tinyModel(kind), async (stored) => {
      const { backend, network } = await load(stored, path);
      const { all } = watchSubmissions();
      async function costOf(reading, lengths = [9, 4, 7]) {
        all.length = 0;
        await networkRunner(network, backend, reading).run(lengths.map(sequence));
        return [...all];
      }
      await costOf({ output: "logits" });
      const batch = await costOf({ output: "logits" }, [6, 6, 3, 6]);
      expect(batch.filter(({ create, free }) => create || free)).toEqual([]);
      expect([batch.filter(({ write }) => write).length, batch.filter(({ read }) => read).length]).toEqual([1, 1]);
      // Beside each dispatch's arguments, a few lists with a number for each of the 21 tokens, and no weights.
      expect(total(batch.map(({ writtenBytes }) => writtenBytes)) - 256 * dispatchesOf(batch)).toBeLessThan(8 * 4 * 21);

      const byDepth = [];
      for (const layer of [0, 1, 2]) byDepth.push(dispatchesOf(await costOf({ output: "tokens", layer })));
      // ModernBERT's first layer has no norm before it.
      expect(byDepth.map((count) => count - byDepth[0])).toEqual(kind === "modernbert" ? [0, 9, 19] : [0, 9, 18]);
      // BART's decoder has four dispatches for its input, one to pick the last tokens, and layers that attend twice.
      if (kind === "bart") {
        const decoder = dispatchesOf(await costOf({ output: "first" })) - byDepth[2];
        expect((decoder - 5) / stored.config.decoder_layers).toBe(15);
      }
    }),
  );

  test("later batches are tokenized while the GPU works", () =>
    withStored(tinyModel("bert"), async (stored) => {
      const { backend, network } = await load(stored, PATHS[0]);
      const seen = watchSubmissions();
      const overlapped = [];
      const tokenize = () => overlapped.push(seen.pending > 0) && sequence(10);
      const runner = { ...networkRunner(network, backend, { output: "mean" }), tokensPerProgram: 100 };
      await batching(runner, tokenize)(Array(200).fill({ text: "" }));
      expect(overlapped.filter(Boolean).length).toBeGreaterThan(100);
    }));

  test("a batch is no larger than its widest value allows", () =>
    withStored(tinyModel("bert"), async (stored) => {
      const { backend, network } = await load(stored, PATHS[0]);
      const narrow = { ...backend, largestValue: 100 * stored.config.intermediate_size };
      expect(networkRunner(network, narrow, { output: "mean" }).tokensPerProgram).toBe(100);
    }));
});
