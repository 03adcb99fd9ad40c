import { readFile, rm } from "node:fs/promises";
import { afterAll, describe, expect, test } from "vitest";
import { formatEvaluation } from "../../src/cli/evaluation-text.js";
import { evaluate, loadModel, type Model, report, type TrainOptions, train, writeRows } from "../../src/index.js";
import { scratchPaths, tinyModel } from "../encoder/support.js";
import { writeLexicon, writeParses } from "./support.js";

const path = scratchPaths();
/** One word gives the premise away, and a third of the posts have it. */
const posts = Array.from({ length: 96 }, (_, at) => ({
  id: String(at),
  claim: at % 2 === 0 ? "tea" : "cars",
  text: `${at} ${at % 3 === 0 ? "because the facts show" : "what a nice day"}`,
  premise: at % 3 === 0,
  stance: at % 4 === 0 ? ("accept" as const) : ("reject" as const),
}));
const [seen, unseen] = [posts.slice(0, 72), posts.slice(72)];
const parses = await writeParses(path("parses.conllu"), posts);
/** The tiny encoders are random, and too slow to learn. */
const REAL = { encoder: undefined };
const models: Model[] = [];
afterAll(() => Promise.all(models.map((model) => model.close())));

async function trained(options: TrainOptions): Promise<Model> {
  const lexicon = options.lexicon ?? (await writeLexicon(path("lexicon.json")));
  const shared = { task: "premise", encoder: tinyModel("bert"), epochs: 1, threads: 1, parses } as const;
  models.push(await train(seen, { ...shared, lexicon, ...options }).finally(() => rm(lexicon)));
  return models[models.length - 1];
}
const chances = async (model: Model, claim?: string) =>
  (await model.predict(unseen, { claim })).map((row) => row.premise_probability);

describe.each(["classifier", "les-gat", "bart-syntax", "dual-view"] as const)("%s", (system) => {
  test("learns premises, and its own inputs count", async () => {
    // Of bart-syntax's losses, the contrastive one alone is the hardest to learn from.
    const model = await trained({
      ...REAL,
      system,
      loss: "contrastive",
      epochs: system === "bart-syntax" ? 2 : 1,
      out: path(system),
    });
    // After so few steps a post or two may be wrong. Always saying no would score 0.4.
    expect((await evaluate(unseen, { model })).claimMeanF1).toBeGreaterThan(0.75);
    expect(await chances(model, "one")).not.toEqual(await chances(model, "two"));

    if (system === "dual-view") {
      const [u, v] = await Promise.all([1, 2].map((n) => readFile(path(system, `encoder-${n}`, "model.safetensors"))));
      expect(u.equals(v)).toBe(false);
    } else if (system !== "classifier") {
      models.push(await loadModel(path(system), { parses: await writeParses(path("other.conllu"), posts, 2) }));
      expect(await chances(models[models.length - 1])).not.toEqual(await chances(model));
      await expect(model.predict([{ ...posts[0], text: "Edited" }])).rejects.toThrow(
        /no parse has the text of post "0"/,
      );
      await expect(loadModel(path(system))).rejects.toThrow(/needs every post's dependency parse/);
    }
  });
});

test("postOnly leaves the claim out", async () => {
  const model = await trained({ system: "classifier", postOnly: true });
  expect(await chances(model, "one")).toEqual(await chances(model, "two"));
});

test("another lexicon gives another les-gat, though the checkpoints are shared", async () => {
  const options = { system: "les-gat", checkpoints: path("checkpoints") } as const;
  const other = await trained({
    ...options,
    lexicon: await writeLexicon(path("other.json"), { facts: ["joy"], show: ["joy"] }),
  });
  expect(await chances(other)).not.toEqual(await chances(await trained(options)));
});

test("random follows its seed, and guesses evenly among the labels that it met", async () => {
  const many = Array.from({ length: 1000 }, (_, at) => ({ id: "", claim: "tea", text: String(at) }));
  const guesses = async (seed: number) =>
    (await (await trained({ system: "random", task: "stance", seed })).predict(many)).map(({ stance }) => stance);
  const first = await guesses(1);
  expect(first).not.toEqual(await guesses(2));
  expect(first).not.toContain("none");
  expect(first.filter((stance) => stance === "accept").length / many.length).toBeCloseTo(0.5, 1);
});

describe("premise rows", () => {
  test("are scored by the mean over claims of both labels' F1", async () => {
    // Each claim has 4 posts with a premise and 8 without. Tea's rows all say yes, and those of cars are right.
    const predictions = unseen.map((post) => ({ ...post, premise: post.premise || post.claim === "tea" }));
    const evaluation = await evaluate(unseen, { predictions, task: "premise" });
    expect(evaluation.claimMeanF1).toBeCloseTo(((8 / 16 + 0) / 2 + 1) / 2, 12);
    expect(evaluation.confusion.noPremise).toEqual({ premise: 8, noPremise: 8 });
    expect(formatEvaluation(evaluation)).toMatch(/No Premise +1\.000 +0\.500 +0\.667/);
  });

  test("keep a stance model's verdicts for the report, and a carried label is never scored as a verdict", async () => {
    const [stances, premises] = [
      await trained({ system: "random", task: "stance" }),
      await trained({ system: "random" }),
    ];
    await writeRows(path("posts.csv"), [unseen]);
    await stances.predictToFile(path("posts.csv"), path("stances.csv"));
    await premises.predictToFile(path("posts.csv"), path("premises.csv"));
    await premises.predictToFile(path("stances.csv"), path("both.csv"));
    const scored = (file: string, task?: "stance" | "premise") => evaluate(unseen, { predictions: path(file), task });

    expect(await scored("both.csv")).toEqual(await scored("stances.csv"));
    expect(await scored("both.csv", "premise")).toEqual(await scored("premises.csv"));
    expect((await scored("premises.csv")).confusion).toEqual((await evaluate(unseen, { model: premises })).confusion);
    await expect(scored("premises.csv", "stance")).rejects.toThrow(/predicts premise, not stance/);
    await expect(scored("stances.csv", "premise")).rejects.toThrow(/predicts stance, not premise/);
    await expect(evaluate(unseen, { model: stances, task: "premise" })).rejects.toThrow(/--task premise/);

    const accepted = (await stances.predict(unseen)).filter(({ stance }) => stance === "accept");
    const count = (await premises.predict(accepted)).filter(({ premise }) => premise).length;
    expect((await report(path("both.csv"), { out: path("report.html") })).premises?.accept.count).toBe(count);
  });
});
