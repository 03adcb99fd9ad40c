import { describe, expect, test } from "vitest";
import { AutoChooser } from "../../src/engine/auto.ts";
import { always } from "../../src/engine/chooser.ts";
import { engineOn } from "../../src/engine/engine.ts";
import { BackendError, createEngine, LINK_MODELS, METHODS } from "../../src/engine/index.ts";
import { NativeBackend } from "../../src/engine/native/backend.ts";
import { linksOf, randomGraph } from "../../src/engine/random-graph.ts";
import { WebGpuBackend } from "../../src/engine/webgpu/backend.ts";
import { detach, expectAcs, expectNear, hasWebGpu } from "./helpers.ts";

const native = await createEngine({ backend: "native" });

/** The real device, taken for another. */
async function openAs(adapter) {
  const backend = await WebGpuBackend.open();
  Object.assign(backend.adapter, adapter);
  return backend;
}

/** An `auto` engine on one thread whose first large call goes to `gpu`. */
function autoWith(gpu, warnings) {
  return engineOn(
    new AutoChooser(
      new NativeBackend(1),
      (message) => warnings.push(message),
      async () => gpu,
    ),
  );
}

const worthAGpu = randomGraph({ model: "transms", unknown: 36_000, known: 10 });

describe.skipIf(!hasWebGpu)("webgpu", () => {
  test("what outgrows a buffer binding is split", async () => {
    const engine = engineOn(always(await openAs({ bindingBytes: 1 << 14 })));
    for (const model of LINK_MODELS) {
      const graphs = [undefined, 900].map((pool) => randomGraph({ model, dim: 6, unknown: 1500, known: 1300, pool }));
      const expected = await native.acsMany(graphs);
      const fixed = await engine.prepare(graphs[1]);
      for (const method of METHODS) {
        for (const [i, result] of (await engine.acsMany(graphs, { method })).entries()) expectAcs(result, expected[i]);
        expectAcs(await fixed.acs(graphs[1].unknown, { method }), expected[1]);
      }
      const links = linksOf(randomGraph({ model, dim: 6, unknown: 40, known: 1300 }));
      expectNear(await engine.score(links), await native.score(links));
      expectNear((await engine.topK(links, 100)).scores, (await native.topK(links, 100)).scores);
    }
    await engine.close();
  });

  test("more workgroups than one dispatch takes are split", async () => {
    const engine = await createEngine({ backend: "webgpu" });
    const graph = randomGraph({ model: "transe", dim: 1, unknown: 65_536 * 128 + 1, known: 3, maxChain: 1 });
    const last = ({ accept, reject }) => ({ accept: accept.subarray(-999), reject: reject.subarray(-999) });
    expectAcs(last(await engine.acs(graph, { method: "sorted" })), last(await native.acs(graph)));
    await engine.close();
  });

  test.each([
    { software: true, model: "transms", dim: 6, unknown: 4301 },
    { software: false, model: "transms", dim: 1, unknown: 33_001 },
    { software: false, model: "transd", dim: 6, unknown: 3073 },
  ])("the mirrored kernel and the kernel for large GPUs give the same sums: %o", async ({ software, ...shape }) => {
    const engine = engineOn(always(await openAs({ software })));
    const graph = randomGraph({ ...shape, known: 513 });
    expectAcs(await engine.acs(graph, { method: "tiled" }), await native.acs(graph));
    await engine.close();
  });

  test("a device lost during a call rejects it, and those that follow", async () => {
    const gpu = await WebGpuBackend.open();
    const engine = engineOn(always(gpu));
    // It goes just before the results are read, when a lost device would give zeros.
    const send = gpu.gpu.send.bind(gpu.gpu);
    gpu.gpu.send = (command) => {
      if (command.op === "finish") send({ op: "destroy" });
      return send(command);
    };
    await expect(engine.acs(worthAGpu)).rejects.toThrow(/webgpu back end failed: the device was lost/);
    await expect(engine.score(linksOf(worthAGpu))).rejects.toThrow(BackendError);
    await engine.close();
  });

  test("a buffer that cannot be made rejects the call, and the next one is right", async () => {
    const gpu = await WebGpuBackend.open();
    const engine = engineOn(always(gpu));
    gpu.gpu.send({ op: "create", buffer: -1, bytes: 2 ** 48, zeroed: false });
    await expect(engine.acs(worthAGpu)).rejects.toThrow(BackendError);
    expectAcs(await engine.acs(worthAGpu), await native.acs(worthAGpu));
    await engine.close();
  });

  test("auto finishes on the CPU, with one warning, when the device is lost", async () => {
    const gpu = await openAs({ software: false });
    const warnings = [];
    const engine = autoWith(gpu, warnings);
    await gpu.gpu.send({ op: "destroy" });
    expectAcs(await engine.acs(worthAGpu, { method: "tiled" }), await native.acs(worthAGpu));
    await engine.acs(worthAGpu);
    expect(engine.backend).toBe("native");
    expect(warnings).toEqual([expect.stringMatching(/device was lost.*native/)]);
    await engine.close();
  });

  test("auto does not blame the GPU for a detached buffer", async () => {
    const gpu = await openAs({ software: false });
    const warnings = [];
    const engine = autoWith(gpu, warnings);
    const graph = structuredClone(worthAGpu);
    gpu.linkSums = async () => {
      detach(graph.known);
      throw new BackendError("A binding is empty.");
    };
    await expect(engine.acs(graph, { method: "tiled" })).rejects.toThrow("known was detached");
    expect(warnings).toEqual([]);
    await engine.close();
  });

  test("auto leaves a software adapter alone", async () => {
    const warnings = [];
    const engine = autoWith(await openAs({ software: true }), warnings);
    await engine.acs(worthAGpu, { method: "tiled" });
    expect([engine.backend, warnings]).toEqual(["native", [expect.stringMatching(/^No GPU/)]]);
    await engine.close();
  });
});
