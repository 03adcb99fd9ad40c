import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { loadModel, type ProgressEvent, STANCES, train } from "../../src/index.js";
import { writeModelFolder } from "../../src/model/model-folder.js";
import { holdOut } from "../../src/model/split.js";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";

const path = scratchPaths();
const model = await train(demoFile("train"), { preset: "fast", encoder: tinyModel("bert"), out: path("model") });
afterAll(model.close);

test("holding out keeps duplicates on one side, and every claim's stances in training", () => {
  const post = fc.record({
    id: fc.constant(""),
    text: fc.stringMatching(/^[a-cA-C]{1,3}$/),
    claim: fc.constantFrom("x", "y"),
    stance: fc.constantFrom(...STANCES),
  });
  const property = fc.property(fc.array(post, { minLength: 1, size: "medium" }), fc.nat(), (posts, seed) => {
    const { train: kept, dev } = holdOut(posts, seed);
    const texts = new Set(kept.map(({ text }) => text.toLowerCase()));
    expect(kept.length + dev.length).toBe(posts.length);
    expect(dev.filter(({ text }) => texts.has(text.toLowerCase()))).toEqual([]);
    expect(kept).toContainEqual(expect.objectContaining({ claim: posts[0].claim, stance: posts[0].stance }));
  });
  fc.assert(property, { seed: 1 });
  expect(model.info?.training).toMatchObject({ posts: 84, devPosts: 15, devLossByChain: { 1: expect.any(Number) } });
});

describe("a model's folder", () => {
  test("replaces a model, but nothing else and no file that was put beside one", async () => {
    await model.save(path("again"));
    await model.save(path("again"));
    await mkdir(path("papers"));
    for (const folder of ["papers", "again"]) {
      await writeFile(path(folder, "thesis.txt"), "mine");
      await expect(model.save(path(folder))).rejects.toThrow(/is not a model|holds "thesis.txt"/);
      await expect(model.save(path(folder, "thesis.txt"))).rejects.toThrow(/is not a model/);
      expect(await readFile(path(folder, "thesis.txt"), "utf8")).toBe("mine");
    }
  });

  test("stays as it was when writing its successor fails", async () => {
    await model.save(path("kept", "model"));
    const failing = writeModelFolder(path("kept", "model"), () => Promise.reject(new Error("disk on fire")));
    await expect(failing).rejects.toThrow("disk on fire");
    expect(await readdir(path("kept"))).toEqual(["model"]);
    expect(await readdir(path("kept", "model"))).toEqual(await readdir(path("model")));
  });

  test("is refused if it is missing or of a later format", async () => {
    await model.save(path("later"));
    const manifest = JSON.parse(await readFile(path("later", "model.json"), "utf8"));
    await writeFile(path("later", "model.json"), JSON.stringify({ ...manifest, formatVersion: 99 }));
    await expect(loadModel(path("later"))).rejects.toThrow(/format 99/);
    await expect(loadModel(path("nowhere"))).rejects.toThrow(/no such folder/);
  });
});

describe("predicting to a file", () => {
  const posts = Array.from({ length: 1500 }, (_, at) => ({
    id: `${at}`,
    claim: model.claims[at % 3],
    text: `bike ${at} home é`,
  }));
  const stop = ({ done }: ProgressEvent): void => {
    if (done > 300) throw new Error("stopped");
  };

  /** Gives the row that the run started from. */
  async function resume(out: string, input: typeof posts): Promise<number> {
    const marks: number[] = [];
    await model.predictToFile(input, out, { onProgress: ({ done }) => marks.push(done) });
    const rows = (await readFile(out, "utf8")).trim().split("\n");
    expect(rows.map((row) => JSON.parse(row))).toEqual(await model.predict(input));
    return marks[0];
  }

  test("goes on where a stopped run ended, even in the middle of a line, and leaves only the output", async () => {
    await expect(model.predictToFile(posts, path("a", "out.jsonl"), { onProgress: stop })).rejects.toThrow("stopped");
    expect(existsSync(path("a", "out.jsonl"))).toBe(false);
    const journal = path("a", ".out.jsonl.resume");
    await writeFile(journal, (await readFile(journal)).subarray(0, -5));
    expect(await resume(path("a", "out.jsonl"), posts)).toBe(511);
    expect(await readdir(path("a"))).toEqual(["out.jsonl"]);
  });

  test("reuses nothing from the first row that has changed", async () => {
    await expect(model.predictToFile(posts, path("b", "out.jsonl"), { onProgress: stop })).rejects.toThrow("stopped");
    expect(await resume(path("b", "out.jsonl"), posts.with(100, { ...posts[100], text: "Changed" }))).toBe(100);
  });
});

test("a post without a claim meets the given claims, or else the model's; one with a claim keeps it", async () => {
  const posts = [
    { id: "1", text: "Hello" },
    { id: "2", text: "Hello", claim: "Mine" },
  ];
  const claimsOf = async (options = {}): Promise<string[]> =>
    (await model.predict(posts, options)).map(({ claim }) => claim);
  expect(await claimsOf()).toEqual([...model.claims, "Mine"]);
  expect(await claimsOf({ claims: [{ text: "A" }, { text: "B" }] })).toEqual(["A", "B", "Mine"]);
  expect(await model.predict([posts[1]], { claim: "A" })).toMatchObject([{ claim: "A", input_claim: "Mine" }]);
  expect(await model.predict([])).toEqual([]);
  await expect(model.predict([{ id: "1" }] as never)).rejects.toThrow("posts[0].text");
});
