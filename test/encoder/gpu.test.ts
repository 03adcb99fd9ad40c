// Labelling and tuning on a GPU as users reach it, and on the CPU after the GPU has failed.
import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { openEncoder } from "../../src/encoder/index.js";
import { fineTune } from "../../src/encoder/tuning/fine-tune.js";
import { loadModel, loadNliModel, readPosts, STANCES, train } from "../../src/index.js";
import { stanceObjective } from "../../src/systems/tuned/classifier.js";
import { Placement } from "../../src/tensor/backends/index.js";
import { hasWebGpu } from "../engine/helpers.js";
import { intercept, tooLarge } from "../tensor/gpu-support.js";
import { demoFile, largestGap, scratchPaths, tinyModel, weightsOf } from "./support.js";

const path = scratchPaths();
const encoder = tinyModel("bert");
const posts = (await readPosts(demoFile("train"))).filter((_, at) => at % 4 === 0);
const CORE = { kind: "core", precision: "float32", tile: "small" };
const fastGpu = async () => ({ adapter: { software: false }, outcomes: [{ path: CORE, rate: 1e9 }], cpuRates: {} });
const probabilitiesOf = (rows) => rows.flatMap(({ probabilities }) => Object.values(probabilities));

/** On the core path, with no trial. */
function onGpu(options) {
  const all = { device: "gpu", precision: "float32", ...options };
  return { ...all, placement: new Placement(all, fastGpu) };
}

/** The device goes just before the first submission that `when` picks. */
function loseDevice(when) {
  let lost = false;
  intercept((command, send) => {
    if (!lost && command.op === "submit" && when(command)) {
      lost = true;
      send({ op: "destroy" });
    }
    return send();
  });
}

async function vectorsOf(options, beforeEncoding) {
  const opened = await openEncoder(encoder, options);
  beforeEncoding?.();
  const halves = [posts.slice(0, 9), posts.slice(9)].map((half) => opened.encode(half));
  return (await Promise.all(halves).finally(opened.close)).flat().flatMap(({ vector }) => [...vector]);
}

describe.skipIf(!hasWebGpu)("on a GPU", () => {
  test.each([
    ["a lost device", "device was lost", () => loseDevice(({ read }) => read)],
    ["a failed allocation", "size", () => intercept((command, send) => send(command.create && tooLarge(command)))],
  ])("labelling finishes on the CPU after %s, with one warning", async (_, cause, fail) => {
    const onWarning = vi.fn();
    const options = onGpu({ onWarning });
    expect(await vectorsOf(options, fail)).toEqual(await vectorsOf({ precision: "float32" }));
    expect(onWarning.mock.calls).toEqual([[expect.stringMatching(new RegExp(`${cause}.*go on with the CPU`))]]);
    expect(options.placement.device).toBe("cpu");
  });

  test("tuning goes on from its checkpoint on the CPU, to the weights that the CPU alone gives", async () => {
    const examples = posts.map(({ text, stance }) => ({ input: { text }, truth: STANCES.indexOf(stance) }));
    const tune = (name, options) =>
      fineTune({
        base: encoder,
        folder: path(name),
        objective: (pretrained) => stanceObjective(pretrained, examples, [], 1),
        ...{ epochs: 2, rate: 1e-3, maxTokens: 16, seed: 1, precision: "float32", task: name, ...options },
      });
    const steps = [];
    loseDevice(() => steps.at(-1) === 5);
    const onWarning = vi.fn();
    const moved = await tune("moved", onGpu({ onWarning, onProgress: ({ done }) => steps.push(done) }));
    const plain = await tune("plain");
    expect([steps, onWarning.mock.calls.length]).toEqual([[0, 1, 2, 3, 4, 4, 5, 4, 5, 6, 7, 8], 1]);
    const name = "encoder.layer.0.intermediate.dense.weight";
    const [found, expected, before] = await Promise.all([moved.encoders[0], plain.encoders[0], encoder].map(weightsOf));
    expect(largestGap(found[name].data, expected[name].data)).toBeLessThan(1e-4);
    expect(largestGap(found[name].data, before[name].data)).toBeGreaterThan(1e-3);
  });

  test("a large job is on the GPU from its first row, and a small one before it is not", async () => {
    const options = { device: "auto", threads: 1 };
    const placement = new Placement(options, fastGpu);
    // The tiny encoder counts as a very large one.
    placement.join(1e9);
    const model = await loadNliModel({ ...options, encoder, placement });
    const tasks = async (rows) => {
      const seen = new Set();
      await model.predict(rows, { onProgress: ({ task }) => seen.add(task) });
      return [...seen];
    };
    expect(await tasks(posts.slice(0, 2))).toEqual(["Labelling in int8"]);
    expect(await tasks(posts)).toEqual(["Labelling in float32"]);
    await model.close();
  });

  test("rows from a run that was free to choose its precision do not serve one that is not", async () => {
    const out = path("rows.jsonl");
    async function firstDone(options, stops) {
      const model = await loadNliModel({ encoder, ...options });
      const counts = [];
      const onProgress = ({ done }) => {
        if (counts.push(done) > 1 && stops) throw new Error("stopped");
      };
      const run = model.predictToFile(demoFile("train"), out, { onProgress }).finally(model.close);
      await (stops ? expect(run).rejects.toThrow("stopped") : run);
      return counts[0];
    }
    const free = () => onGpu({ precision: undefined });
    expect([await firstDone(free(), true), await firstDone({}, true)]).toEqual([0, 64]);
    expect(await firstDone({ precision: "int8" }, false)).toBe(0);
  });

  test("train records its device, and the model labels alike on the CPU", async () => {
    const settings = { system: "classifier", encoder, epochs: 1, out: path("model") };
    const model = await train(posts, { ...settings, ...onGpu() });
    const rows = await model.predict(posts).finally(model.close);
    expect(JSON.parse(await readFile(path("model", "model.json"), "utf8")).training.device).toBe("gpu");
    const onCpu = await loadModel(path("model"), { device: "cpu", precision: "float32" });
    const expected = await onCpu.predict(posts).finally(onCpu.close);
    expect(largestGap(probabilitiesOf(rows), probabilitiesOf(expected))).toBeLessThan(1e-3);
  });

  test("bench --encoder gives each device and path its rate and its error", async () => {
    const command = ["dist/cli/main.js", "bench", "--encoder", encoder, "--threads", "1", "--json"];
    const { results } = JSON.parse((await promisify(execFile)(process.execPath, command)).stdout);
    expect(results.slice(0, 3).map(({ device, precision }) => `${device} ${precision}`)).toEqual([
      "cpu float32",
      "cpu int8",
      "gpu float32",
    ]);
    for (const { path: name, precision, postsPerSecond, error } of results.slice(1)) {
      expect(postsPerSecond, name).toBeGreaterThan(0);
      expect(error, name).toBeLessThan({ int8: 0.05, float16: 5e-3, float32: 1e-5 }[precision]);
      expect(error, name).toBeGreaterThan(0);
    }
  });
});
