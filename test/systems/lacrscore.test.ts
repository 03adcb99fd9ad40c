import { readFile } from "node:fs/promises";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { seeded } from "../../src/base/random.js";
import { createEngine, LINK_MODELS, postWidth, relationWidth } from "../../src/engine/index.js";
import { evaluate, InputError, loadModel, type Post, readPosts, train } from "../../src/index.js";
import { claimGraphs } from "../../src/systems/lacrscore/claim-graph.js";
import { LINK_SCORES } from "../../src/systems/lacrscore/link-score.js";
import { sampleLinks } from "../../src/systems/lacrscore/margin-objective.js";
import { randomTensor } from "../../src/tensor/tensor.js";
import { demoFile, largestGap, scratchPaths, tinyModel } from "../encoder/support.js";
import { hasWebGpu, reference } from "../engine/helpers.js";
import { compute } from "../tensor/support.js";
import { expectSameVerdicts } from "./support.js";

const path = scratchPaths();
const [known, unknown] = await Promise.all([readPosts(demoFile("train")), readPosts(demoFile("test"))]);
const model = await train(known, { preset: "fast", maxChain: 4, keepText: true, out: path("model") });
afterAll(model.close);

const KNOWN_ENDINGS = [
  "today",
  "at home",
  "every day",
  "this year",
  "by far",
  "for sure",
  "now",
  "as ever",
  "too",
  "here",
];
const NEW_ENDINGS = ["again", "this week", "in town"];

/** The same text accepts one claim and rejects the other, so neither the post nor the claim is enough. */
function pets(endings) {
  const stances = {
    "I love cats": ["accept", "reject"],
    "Dogs are my favourite": ["reject", "accept"],
    "The bus is late": ["none", "none"],
  };
  return endings.flatMap((ending) =>
    Object.entries(stances).flatMap(([start, own]) =>
      ["Cats are best.", "Dogs are best."].map((claim, at) => ({
        id: `${start} ${ending} ${at}`,
        text: `${start} ${ending}.`,
        claim,
        stance: own[at],
      })),
    ),
  );
}

describe.each(LINK_MODELS)("%s", (ke) => {
  test("is trained on the score that the engine computes", async () => {
    const random = seeded(ke);
    const [posts, relation, core] = [
      [1, 5, postWidth(ke, 4)],
      [1, 1, relationWidth(ke, 4)],
      [4, 4, 4],
    ].map((dims) => randomTensor(dims, 1, random));
    const scores = await compute((pass) =>
      LINK_SCORES[ke](pass.input(posts), pass.input(relation), () => pass.input(core)),
    );
    const links = { model: ke, dim: 4, relation: relation.data, heads: posts.data, tails: posts.data };
    expect(
      largestGap(scores.data, await reference.score(ke === "tucker" ? { ...links, core: core.data } : links)),
    ).toBeLessThan(1e-4);
  });

  test("gets every new post right where a post's words and its claim together decide the stance", async () => {
    const trained = await train(pets(KNOWN_ENDINGS), { preset: "fast", ke });
    expect((await evaluate(pets(NEW_ENDINGS), { model: trained }).finally(trained.close)).accuracy).toBe(1);
  });
});

test.skipIf(!hasWebGpu)("WebGPU gives the same verdicts", async () => {
  const onGpu = await loadModel(path("model"), { backend: "webgpu" });
  expectSameVerdicts(await onGpu.predict(unknown).finally(onGpu.close), await model.predict(unknown));
});

test("a corrupted link breaks attitude consistency, in either of the paper's ways", () => {
  const ways = new Set<boolean>();
  const property = fc.property(fc.array(fc.nat(1), { minLength: 2, maxLength: 16 }), fc.integer(), (truths, seed) => {
    const { real, corrupted } = sampleLinks(truths, 0, truths.length - 1, seeded(seed));
    const consistent = (link: number): boolean => link < 16 === (truths[link % 16] === truths[0]);
    expect([consistent(real), consistent(corrupted)]).toEqual([true, false]);
    ways.add(real % 16 === corrupted % 16);
  });
  fc.assert(property, { seed: 1 });
  expect(ways.size).toBe(2);
});

test("with chains through the batch, a post's verdict depends on the others", async () => {
  const batched = await train(known, { preset: "paper", encoder: tinyModel("bert"), epochs: 1, chains: "batch" });
  const [all, some] = [await batched.predict(unknown), await batched.predict(unknown.slice(0, 3))];
  await batched.close();
  expect(batched.info?.training.maxChain).toBe(32);
  expect(some[0].probabilities).not.toEqual(all[0].probabilities);
});

test("evidence is the claim's known posts, closest first, mostly of the predicted stance", async () => {
  const rows = (await model.predict(unknown, { evidence: 3 })).filter(({ stance }) => stance !== "none");
  for (const { claim, evidence = [] } of rows) {
    expect(evidence).toHaveLength(3);
    expect(evidence.map(({ score }) => score)).toEqual(evidence.map(({ score }) => score).sort((a, b) => b - a));
    for (const { id, stance, text } of evidence) expect(known).toContainEqual({ id, claim, stance, text });
  }
  expect(rows.filter(({ stance, evidence }) => evidence?.[0].stance === stance).length).toBeGreaterThan(
    0.8 * rows.length,
  );
  expect((await model.predict([unknown[0]], { evidence: 1000 }))[0].evidence?.length).toBeLessThan(25);
});

test("a new claim is scored, and named once; another spelling of a known claim is not new", async () => {
  const warnings: string[] = [];
  const claim = ["Tea is best", " SCHOOLS should ban phones", "Schools should ban phones"];
  const rows = await model.predict(unknown.slice(0, 2), { claim, onWarning: (message) => warnings.push(message) });
  expect(rows.map((row) => row.claim)).toEqual([...claim, ...claim]);
  expect(rows[1].probabilities).toEqual(rows[2].probabilities);
  expect(warnings).toEqual([expect.stringMatching(/"Tea is best" is new/)]);
});

describe("learn", () => {
  const tea: Post[] = ["I love tea.", "Tea is awful.", "It is Monday."].map((text, at) => ({
    id: `tea${at}`,
    claim: "Tea is best",
    text,
    stance: (["accept", "reject", "none"] as const)[at],
  }));
  async function copyOfModel(name: string) {
    await model.save(path(name));
    return loadModel(path(name));
  }

  test("adds a new claim's posts, which last, and leaves the other claims as they were", async () => {
    const copy = await copyOfModel("tea");
    expect(await copy.learn(tea)).toEqual({ added: 3, relabelled: 0, newClaims: ["Tea is best"] });
    expect(await copy.learn([{ ...tea[1], stance: "none" }, tea[0]])).toEqual({
      added: 0,
      relabelled: 1,
      newClaims: [],
    });
    const reloaded = await loadModel(path("tea"));
    const rows = await reloaded.predict(tea, { evidence: 5 });
    expect(rows).toEqual(await copy.predict(tea, { evidence: 5 }));
    expect(rows[0].evidence).toMatchObject([{ id: "tea0", text: "I love tea." }]);
    expectSameVerdicts(await reloaded.predict(unknown), await model.predict(unknown));
    await Promise.all([copy.close(), reloaded.close()]);
  });

  test("adds predicted posts that take a stance, and never replaces a label with a guess", async () => {
    const copy = await copyOfModel("guesses");
    const withStance = (await copy.predict(unknown)).filter(({ stance }) => stance !== "none");
    const learned = await copy.learn([...unknown, ...known], { predicted: true }).finally(copy.close);
    expect(learned).toMatchObject({ added: withStance.length, relabelled: 0 });
  });

  test("takes the posts that were held out into the graphs", async () => {
    const copy = await copyOfModel("held out");
    expect(await copy.learn(known).finally(copy.close)).toEqual({ added: 15, relabelled: 0, newClaims: [] });
    expect(known.every((post) => copy.wasTrainedOn({ text: post.text, claim: post.claim ?? "" }))).toBe(true);
  });

  test("does not overwrite what another run has learned", async () => {
    const [first, second] = [await copyOfModel("shared"), await loadModel(path("shared"))];
    await first.learn(tea).finally(first.close);
    const before = await readFile(path("shared", "graphs.safetensors"), "base64");
    await expect(second.learn(unknown).finally(second.close)).rejects.toThrow(/changed by another run/);
    expect(await readFile(path("shared", "graphs.safetensors"), "base64")).toBe(before);
  });
});

describe("odd training sets", () => {
  const quick = { preset: "fast", encoder: tinyModel("bert") } as const;

  test("without No Stance labels, No Stance is never predicted", async () => {
    const trained = await train(
      known.filter(({ stance }) => stance !== "none"),
      quick,
    );
    const rows = await trained.predict(unknown).finally(trained.close);
    expect(new Set(rows.map(({ probabilities }) => probabilities.none))).toEqual(new Set([0]));
  });

  test("two posts, and claims with one post or with no stance taken, give a working model", async () => {
    const pair = ["accept", "reject"].flatMap((stance) => known.find((post) => post.stance === stance) ?? []);
    const sparse = known.map((post, at) => (at % 2 === 0 ? post : { ...post, claim: `Claim ${at}` }));
    for (const posts of [pair, sparse]) {
      const trained = await train(posts, { ...quick, maxChain: 3 });
      const rows = await trained.predict(posts).finally(trained.close);
      expect(rows.every(({ probabilities }) => probabilities.accept > 0)).toBe(true);
    }
  });

  test("one stance, no labels and wrong settings are refused", async () => {
    await expect(
      train(
        known.filter(({ stance }) => stance === "accept"),
        quick,
      ),
    ).rejects.toThrow(/at least two stances/);
    await expect(train([{ id: "1", text: "Hello" }], quick)).rejects.toThrow(/no labelled post/);
    for (const wrong of [{ ke: "rotate", dim: 3 }, { dim: 1e6 }, { seed: 0.5 }, { threads: 0 }] as const) {
      await expect(train(known, { ...quick, ...wrong })).rejects.toThrow(InputError);
    }
  });
});

describe("a claim's graph", async () => {
  const engine = await createEngine({ backend: "js" });
  afterAll(engine.close);
  const random = seeded("chains");
  const [posts, agree, disagree, asked] = [[40, 4], [4], [4], [20, 4]].map((dims) => randomTensor(dims, 1, random));
  const space = { model: "transe", dim: 4 };
  const relations = { agree: agree.data, disagree: disagree.data, threshold: 0 };
  // The last ten take no stance, so they are in the pool alone.
  const stored = Array.from({ length: 40 }, (_, at) => ({ claim: 0, truth: at < 30 ? at % 2 : 2 }));
  const scoresAt = (maxChain) => {
    const state = { ...space, chains: "pool", maxChain, posts: stored };
    return claimGraphs(engine, state, { kind: "pair", head: {}, posts })(0, relations).scores(asked.data);
  };

  test("keeps a post's lead between the stances through a long chain, and its scores near the threshold's scale", async () => {
    const [direct, chained] = [await scoresAt(1), await scoresAt(32)];
    const leads = (scores) => scores.map(([accept, reject]) => accept - reject);
    expect(largestGap(leads(chained), leads(direct))).toBeLessThan(1e-4);
    expect(largestGap(chained.flat(), direct.flat())).toBeLessThan(1);
  });

  test.each([2, 32])("gives the engine's ACS* through a pool of %i hops, moved by one number", async (maxChain) => {
    const known = { known: posts.data.slice(0, 120), knownStances: Uint8Array.from({ length: 30 }, (_, at) => at % 2) };
    const acs = await engine.acs({ ...space, ...relations, ...known, pool: posts.data, unknown: asked.data, maxChain });
    const moves = (await scoresAt(maxChain)).map(
      ([accept, reject], at) => accept + reject - acs.accept[at] - acs.reject[at],
    );
    expect(Math.max(...moves) - Math.min(...moves)).toBeLessThan(1e-9);
  });
});
