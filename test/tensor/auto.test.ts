// The trial that `auto` runs on a GPU, and what it makes of the outcome.
import { writeFile } from "node:fs/promises";
import { describe, expect, test, vi } from "vitest";
import { choosePath } from "../../src/tensor/backends/auto/choice.js";
import { layerTimer } from "../../src/tensor/backends/auto/rate.js";
import { survey } from "../../src/tensor/backends/auto/remembered.js";
import { gpuStatus } from "../../src/tensor/backends/auto/status.js";
import { runTrial } from "../../src/tensor/backends/auto/trial.js";
import { Placement } from "../../src/tensor/backends/index.js";
import { nameOfPath, offeredPaths } from "../../src/tensor/backends/webgpu/paths.js";
import { scratchPaths } from "../encoder/support.js";
import { hasWebGpu } from "../engine/helpers.js";
import { intercept } from "./gpu-support.js";

const path = scratchPaths();
const LARGE = 1e15;

/** A machine on which the paths have these rates or faults, by kind or by their full names. Its CPU has 100 a thread. */
function machine(found, software = false) {
  const outcomes = offeredPaths({ dotProducts: true, half: true, units: [], subgroupSize: 32 }).flatMap((own) => {
    const outcome = found[nameOfPath(own)] ?? found[own.kind];
    return outcome ? { path: own, [typeof outcome === "number" ? "rate" : "fault"]: outcome } : [];
  });
  return { adapter: { description: "a card", software }, outcomes, cpuRates: { int8: 100, float32: 25 } };
}

test.each([
  ["the fastest path", { core: 500, half: 900, "half, large tiles": 950 }, {}, "half, large tiles"],
  ["no wrong path", { core: 500, half: 900, "half, small tiles": "wrong" }, {}, "core, small tiles"],
  ["no wrong tile", { core: 500, "core, large tiles": "wrong", "core, medium tiles": 600 }, {}, "core, medium tiles"],
  ["the CPU where that is as fast", { core: 210, half: 220 }, {}, undefined],
  ["float32 if asked", { core: 100, int8: 800, half: 900 }, { precision: "float32" }, "core, small tiles"],
  ["int8 if asked", { core: 900, int8: 800, half: 900 }, { precision: "int8" }, "int8, small tiles"],
  ["no int8 unless asked", { core: 500, int8: 900 }, {}, "core, small tiles"],
  ["the CPU if only that has int8", { core: 900 }, { precision: "int8" }, undefined],
  ["a slow GPU by name", { core: 1 }, { device: "gpu" }, "core, small tiles"],
])("the choice is %s", (_, found, options, expected) => {
  const { path: chosen } = choosePath(machine(found), { device: "auto", threads: 2, ...options });
  expect(chosen && nameOfPath(chosen)).toBe(expected);
});

test("a software driver is used only by name", () => {
  const paths = ["auto", "gpu"].map((device) => choosePath(machine({ core: 1e9 }, true), { device }).path?.kind);
  expect(paths).toEqual([undefined, "core"]);
});

test("auto looks for a GPU once, and only when the work has come to enough", async () => {
  const look = vi.fn(async () => machine({ half: 1e6 }));
  const placement = new Placement({ device: "auto", threads: 1 }, look);
  const used = [];
  const run = () => placement.run(3e11, async (own) => used.push([own?.kind, look.mock.calls.length]));
  for (let job = 0; job < 5; job++) await run();
  expect(used).toEqual([...Array(3).fill([undefined, 0]), ...Array(2).fill(["half", 1])]);
  expect([placement.device, placement.precision]).toEqual(["gpu", "float16"]);

  await new Placement({ device: "cpu" }, look).expect(LARGE);
  expect(look).toHaveBeenCalledTimes(1);
});

test("a GPU with no right path is a warning under auto, and an error by name", async () => {
  const onWarning = vi.fn();
  const look = async () => machine({ core: "it is wrong" });
  const placement = new Placement({ device: "auto", onWarning }, look);
  await placement.expect(LARGE);
  expect([placement.device, onWarning.mock.calls]).toEqual(["cpu", [[expect.stringMatching(/it is wrong.*CPU/)]]]);
  await expect(new Placement({ device: "gpu" }, look).expect(0)).rejects.toThrow("Use --device cpu");
});

describe.skipIf(!hasWebGpu)("the trial", () => {
  test("refuses a wrong kernel, outlives a crash, and is remembered for the driver", async () => {
    vi.stubEnv("STANCEGRAPH_CACHE", path("cache"));
    let driver = "1.0";
    const uses = ({ dispatches = [] }, file) =>
      dispatches.some(({ kernel }) => kernel.files.includes(`tensor/${file}`));
    /** Its packing reads every weight a fifth too large. */
    const wrong = ({ kernel, ...rest }) => {
      const constants = kernel.constants.replace(/(fn x\(.*)return v;/, "$1return 1.2 * v;");
      return { ...rest, kernel: kernel.files.includes("tensor/blocks-pack") ? { ...kernel, constants } : kernel };
    };
    intercept(async (command, send) => {
      // Asking for more bytes than an array can hold ends the GPU's process.
      if (uses(command, "blocks-half"))
        return send({ op: "read", offset: 0, bytes: 2 ** 53, chunk: new ArrayBuffer(0) });
      if (uses(command, "blocks-int8")) return send({ ...command, dispatches: command.dispatches.map(wrong) });
      const reply = await send();
      if (reply.adapter) Object.assign(reply.adapter, { software: false, description: `a card (driver ${driver})` });
      return reply;
    });
    const small = (kind, precision) => ({ kind, precision, tile: "small" });
    const paths = [small("half", "float16"), small("core", "float32"), small("int8", "int8")];
    const run = vi.fn((apart, _, options) => runTrial(apart, paths, options, layerTimer(64)));

    const found = await survey({ threads: 1 }, run);
    expect(found.outcomes).toEqual([
      { path: paths[0], fault: expect.stringContaining("its process has ended") },
      { path: paths[1], rate: expect.any(Number) },
      { path: paths[2], fault: expect.stringContaining("its results are off") },
    ]);
    const chosen = [undefined, "int8"].map((precision) => choosePath(found, { device: "gpu", precision }).path);
    expect(chosen).toEqual([paths[1], undefined]);

    const status = await gpuStatus({ threads: 1 }, (options) => survey(options, run));
    expect(status).toMatchObject({ gpuRate: found.outcomes[1].rate, cpuRate: found.cpuRates.int8, file: found.file });
    expect(status.refused.map((one) => one.path)).toEqual(["half, small tiles", "int8, small tiles"]);
    expect(run).toHaveBeenCalledTimes(1);

    run.mockResolvedValue({ outcomes: [], cpuRates: {} });
    await writeFile(found.file, '{ "trial": { "outcomes": 7 } }');
    await survey({}, run);
    driver = "1.1";
    await survey({}, run);
    expect(run).toHaveBeenCalledTimes(3);
  });
});
