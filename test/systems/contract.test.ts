// What every system and preset must do. The tuned ones run on tiny encoders, so only their plumbing is judged here.
import { readFile } from "node:fs/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { total } from "../../src/base/lists.js";
import {
  evaluate,
  loadModel,
  type Model,
  type Prediction,
  readPosts,
  type TrainOptions,
  train,
} from "../../src/index.js";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";
import { expectSameVerdicts, writeLexicon, writeParses } from "./support.js";

const RECIPES: Record<string, TrainOptions> = {
  fast: { preset: "fast" },
  "fast with chains": { preset: "fast", maxChain: 32, encoder: tinyModel("bert") },
  default: { encoder: tinyModel("roberta"), epochs: 1 },
  paper: { preset: "paper", encoder: tinyModel("bert"), epochs: 2 },
  nli: { system: "nli", encoder: tinyModel("roberta") },
  classifier: { system: "classifier", encoder: tinyModel("roberta"), epochs: 1 },
  "les-gat": { system: "les-gat", encoder: tinyModel("xlm-roberta"), epochs: 1 },
  "bart-syntax": { system: "bart-syntax", encoder: tinyModel("bart"), preset: "paper", epochs: 1 },
  "dual-view": { system: "dual-view", encoder: tinyModel("bert"), epochs: 1 },
  random: { system: "random" },
};
const path = scratchPaths();
const posts = [
  ...(await readPosts(demoFile("test"))),
  { id: "new", claim: "Tea is best", text: "Tea!" },
  { id: "empty", claim: "Schools should ban phones", text: "" },
];

const parses = await writeParses(path("parses.conllu"), [...(await readPosts(demoFile("train"))), ...posts]);
const lexicon = await writeLexicon(path("lexicon.json"));

describe.each(Object.entries(RECIPES))("%s", (name, recipe) => {
  const options = { ...recipe, parses, lexicon };
  let model: Model;
  let rows: Prediction[];
  beforeAll(async () => {
    model = await train(demoFile("train"), { ...options, out: path(name) });
    rows = await model.predict(posts);
  });
  afterAll(() => model.close());

  test("gives a row for each post, in order, with the likeliest stance", () => {
    expect(rows).toMatchObject(posts.map(({ id, claim, text }) => ({ id, claim, text })));
    for (const { stance, probabilities } of rows) {
      expect(total(Object.values(probabilities))).toBeCloseTo(1, 9);
      expect(probabilities[stance]).toBe(Math.max(...Object.values(probabilities)));
    }
  });

  test("gives a post the same verdict alone, on the reference back end, from a saved copy", async () => {
    await model.save(path(`${name} copy`));
    const copy = await loadModel(path(`${name} copy`), { backend: "js", threads: 1, parses });
    const alone: Prediction[] = [];
    for (const post of posts) alone.push(...(await copy.predict([post])));
    await copy.close();
    expectSameVerdicts(alone, rows);
  });

  test("gives a post the same digits alone", async () => {
    for (const [at, post] of posts.entries()) expect(await model.predict([post])).toEqual([rows[at]]);
  });

  test("is the same model for the same seed", async () => {
    const again = await train(await readPosts(demoFile("train")), options);
    expect(await again.predict(posts).finally(again.close)).toEqual(rows);
  });

  test("scores the same by model and by its predictions", async () => {
    const [byModel, byRows] = [await evaluate(posts, { model }), await evaluate(posts, { predictions: rows })];
    expect(byModel.posts).toBe(33);
    expect({ ...byRows, calibrationError: expect.closeTo(byRows.calibrationError ?? -1, 9) }).toEqual(byModel);
  });

  test("holds no post's text", async () => {
    const files = ["model.json", "graphs.safetensors", "head.safetensors"].map((file) =>
      readFile(path(name, file), "utf8").catch(() => ""),
    );
    expect((await Promise.all(files)).join()).not.toMatch(/ride to school|potholes/);
  });
});
