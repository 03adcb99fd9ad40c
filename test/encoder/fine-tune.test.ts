import { cp, readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { AutoModel, Tensor } from "@huggingface/transformers";
import { describe, expect, test } from "vitest";
import { locateTunable } from "../../src/encoder/hub/locate.js";
import { openEncoder } from "../../src/encoder/index.js";
import { loadTransformer } from "../../src/encoder/transformer.js";
import { type FineTuned, type FineTuneOptions, fineTune } from "../../src/encoder/tuning/fine-tune.js";
import { readPosts, STANCES } from "../../src/posts/index.js";
import { stanceObjective } from "../../src/systems/tuned/classifier.js";
import { demoFile, largestGap, scratchPaths, TINY_MODELS, tinyModel } from "./support.js";

const path = scratchPaths();
const examples = (await readPosts(demoFile("train"))).map(({ text, stance = "none" }) => ({
  input: { text },
  truth: STANCES.indexOf(stance),
}));
const inputs = examples.slice(0, 2).map(({ input }) => input);

function tune(name: string, options: Partial<FineTuneOptions> = {}): Promise<FineTuned> {
  return fineTune({
    base: tinyModel("roberta"),
    folder: path(name),
    objective: (transformer) => stanceObjective(transformer, examples, examples, 1),
    ...{ epochs: 3, rate: 0.01, maxTokens: 128, seed: 1, device: "cpu", threads: 1, task: name },
    ...options,
  });
}

const weightsOf = ({ encoders: [encoder] }: FineTuned): Promise<string> =>
  readFile(join(encoder, "model.safetensors"), "base64");

async function firstVectors(folder: string) {
  const encoder = await openEncoder(folder, { output: "first", precision: "float32" });
  return encoder.encode(inputs).finally(encoder.close);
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

  test("a run that was stopped goes on from its checkpoint, to the same weights", async () => {
    const stop = ({ done }: { done: number }): void => {
      if (done === 20) throw new Error("stopped");
    };
    await expect(tune(`${way} resumed`, { ...recipe, onProgress: stop })).rejects.toThrow("stopped");
    const steps: number[] = [];
    const resumed = await tune(`${way} resumed`, { ...recipe, onProgress: ({ done }) => steps.push(done) });
    expect(steps[0]).toBe(14);
    expect(await weightsOf(resumed)).toBe(await weightsOf(await tune(`${way} unbroken`, recipe)));
  });
});

test("adapters change the upper layers' matrices alone, and not those that score", async () => {
  const { encoders } = await tune("upper", { adapters: true, frozenShare: 1 / 2, epochs: 1 });
  const [before, after] = await Promise.all([tinyModel("roberta"), encoders[0]].map(loadTransformer));
  const changed = Object.entries(after.weights).filter(
    ([name, { data }]) => largestGap(data, before.weights[name].data) > 0,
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
    weights.push(await weightsOf(await tune(`in ${precision}`, { adapters: true, epochs: 1, precision })));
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
    objective: (transformer) => ({
      ...stanceObjective(transformer, examples, [], 1),
      devScore: (_, trained) => scores[heads.push(trained["head.output.bias"].data.slice()) - 1],
    }),
  });
  expect(head["head.output.bias"].data).toEqual(heads[1]);
  expect(heads[2]).not.toEqual(heads[1]);
});

test.each(TINY_MODELS.filter((kind) => kind !== "bart"))(
  "transformers.js loads a tuned %s, and agrees on a padded batch",
  async (kind) => {
    const {
      encoders: [folder],
    } = await tune(kind, { base: tinyModel(kind), epochs: 1 });
    const ours = await firstVectors(folder);
    const longest = Math.max(...ours.map(({ ids }) => ids.length));
    const padded = (value: (ids: number[], at: number) => number): Tensor => {
      const values = ours.flatMap(({ ids }) => Array.from({ length: longest }, (_, at) => BigInt(value(ids, at))));
      return new Tensor("int64", values, [ours.length, longest]);
    };
    const model = await AutoModel.from_pretrained(folder, { dtype: "fp32", local_files_only: true });
    const { last_hidden_state: theirs } = await model({
      input_ids: padded((ids, at) => ids[at] ?? 1),
      attention_mask: padded((ids, at) => Number(at < ids.length)),
    });
    for (const [at, { vector }] of ours.entries()) expect(largestGap(vector, theirs[at][0].data)).toBeLessThan(1e-5);
  },
);

test("an encoder that comes only as ONNX runs frozen, and cannot be tuned", async () => {
  const {
    encoders: [folder],
  } = await tune("exported", { epochs: 1 });
  await cp(folder, path("onnx-only"), { recursive: true });
  await rm(path("onnx-only", "model.safetensors"));
  const [ours, theirs] = [await firstVectors(folder), await firstVectors(path("onnx-only"))];
  for (const [at, { vector }] of ours.entries()) expect(largestGap(vector, theirs[at].vector)).toBeLessThan(1e-5);
  await expect(locateTunable(path("onnx-only"))).rejects.toThrow(/--preset fast/);
});
