import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type FineTuned, type FineTuneOptions, fineTune } from "../../src/encoder/tuning/fine-tune.js";
import { readPosts, STANCES } from "../../src/posts/index.js";
import { encoderStore } from "../../src/systems/encoder-store.js";
import { stanceObjective } from "../../src/systems/tuned/classifier.js";
import { demoFile, largestGap, scratchPaths, tinyModel, weightsOf } from "./support.js";

const path = scratchPaths();
const examples = (await readPosts(demoFile("train"))).map(({ text, stance = "none" }) => ({
  input: { text },
  truth: STANCES.indexOf(stance),
}));

function tune(name: string, options: Partial<FineTuneOptions> = {}): Promise<FineTuned> {
  return fineTune({
    base: tinyModel("roberta"),
    folder: path(name),
    objective: (pretrained) => stanceObjective(pretrained, examples, examples, 1),
    ...{ epochs: 3, rate: 0.01, maxTokens: 128, seed: 1, device: "cpu", threads: 1, task: name },
    ...options,
  });
}

async function bytesOf({ encoders: [encoder] }: FineTuned): Promise<string> {
  const [file] = (await readdir(encoder)).filter((name) => name.endsWith(".safetensors"));
  return readFile(join(encoder, file), "base64");
}

describe.each([
  ["all weights", {}, 30],
  ["adapters", { adapters: true, rate: 3e-4, headRate: 0.01 }, 60],
])("with %s", (way, recipe, enough) => {
  test("tuning learns the posts that it is shown", async () => {
    const { epochs } = await tune(`${way} learn`, { ...recipe, epochs: enough });
    expect(epochs[enough - 1].loss).toBeLessThan(epochs[0].loss / 2);
    expect(epochs[enough - 1].devScore).toBeGreaterThan(0.9);
  });

  test("the threads change no bit", async () => {
    const [one, many] = [1, 4].map((threads) => tune(`${way} on ${threads}`, { ...recipe, epochs: 1, threads }));
    expect(await bytesOf(await many)).toBe(await bytesOf(await one));
  });

  test("a run that was stopped goes on from its checkpoint, to the same weights", async () => {
    const stop = ({ done }: { done: number }): void => {
      if (done === 20) throw new Error("stopped");
    };
    await expect(tune(`${way} resumed`, { ...recipe, onProgress: stop })).rejects.toThrow("stopped");
    const steps: number[] = [];
    const resumed = await tune(`${way} resumed`, { ...recipe, onProgress: ({ done }) => steps.push(done) });
    expect(steps[0]).toBe(14);
    expect(await bytesOf(resumed)).toBe(await bytesOf(await tune(`${way} unbroken`, recipe)));
  });
});

test("adapters change the upper layers' matrices alone, and not those that score", async () => {
  const { encoders } = await tune("upper", { adapters: true, frozenShare: 1 / 2, epochs: 1 });
  const before = await weightsOf(tinyModel("roberta"));
  const after = await weightsOf(await encoderStore(path("upper model"))(tinyModel("roberta"), encoders[0]));
  const changed = Object.entries(after).filter(
    ([name, { data }]) => !name.startsWith("head.") && largestGap(data, before[name].data) > 0,
  );
  expect(changed.map(([name]) => name).sort()).toEqual(
    ["attention.output.dense", "attention.self.value", "intermediate.dense", "output.dense"].map(
      (layer) => `encoder.layer.1.${layer}.weight`,
    ),
  );
});

test("adapters are tuned in int8 unless float32 is asked for", async () => {
  const weights = [];
  for (const precision of [undefined, "int8", "float32"] as const)
    weights.push(await bytesOf(await tune(`in ${precision}`, { adapters: true, epochs: 1, precision })));
  expect(weights.map((own) => own === weights[0])).toEqual([true, true, false]);
});

test.runIf(process.platform === "linux")("tuning leaves no threads behind", async () => {
  const count = async () => (await readdir("/proc/self/task")).length;
  const before = await count();
  await tune("threads", { adapters: true, epochs: 1, threads: 12 });
  expect((await count()) - before).toBeLessThan(11);
});

test("the best epoch is kept, not the last", async () => {
  const [scores, heads] = [[0.2, 0.9, 0.5], [] as Float32Array[]];
  const { head } = await tune("best", {
    objective: (pretrained) => ({
      ...stanceObjective(pretrained, examples, [], 1),
      devScore: (_, trained) => scores[heads.push(trained["head.output.bias"].data.slice()) - 1],
    }),
  });
  expect(head["head.output.bias"].data).toEqual(heads[1]);
  expect(heads[2]).not.toEqual(heads[1]);
});
