import { expect, test } from "vitest";
import { total } from "../../src/base/lists.js";
import { readPosts } from "../../src/posts/index.js";
import { openBertScorer } from "../../src/search/bertscore.js";
import { search, streamMatches } from "../../src/search/index.js";
import { tinyModel } from "../encoder/support.js";
import { file, path, run } from "../posts/support.js";

const POSTS = [
  "id,text,label,likes",
  "1,Her face lit up: the mask of a clown and the face of a child,1,4",
  "2,Wearing masks protects people,0,5",
  "3,The match ended in a draw,1,6",
  "4,Vaccines alter nothing,2,7",
].join("\n");

test.each([
  [3, [0.73362, 0.47964, 0.27239]],
  [6, [0.76955, 0.32421, 0.05635]],
])("BERTScore at layer %i is that of bert-score 0.3.13", async (layer, expected) => {
  const posts = ["Masks work, and masks help!", "The vaccine does not work.", "Schools should stay closed", " "];
  const texts = { textLength: (at) => posts[at].length, read: async (at) => ({ text: posts[at] }) };
  const scorer = await openBertScorer({ layer, precision: "float32", threads: 1 });
  const [scores] = await scorer.scores(["Face masks work"], [[...posts.keys()]], texts, "").finally(scorer.close);
  expect(scores).toEqual([...expected, 0].map((score) => expect.closeTo(score, 3)));
});

test("BM25 ranks by words, BERTScore by meaning, and merging by both ranks", async () => {
  const posts = file("posts.csv", POSTS);
  const claims = [{ text: "Face masks are effective" }];
  const ids = async (options: object) => (await search(posts, { claims, threads: 1, ...options })).map(({ id }) => id);
  expect(await ids({ method: "bm25" })).toEqual(["1", "2"]);
  expect(await ids({ top: 1 })).toEqual(["2"]);
  const merged = await search(posts, { claims, method: "merged", threads: 1 });
  expect(merged.map(({ score }) => score)).toEqual([1 / 61 + 1 / 62, 1 / 61 + 1 / 62]);
});

test.each(["bm25", "merged"])(
  "%s: among hundreds of claims, each gets the posts that it gets alone",
  async (method) => {
    const texts = Array.from({ length: 40 }, (_, at) => `topic${at % 7} theme${at % 5} ${"word ".repeat(at % 11)}`);
    const posts = file("topics.jsonl", texts.map((text, id) => JSON.stringify({ id, text })).join("\n"));
    const claims = Array.from({ length: 600 }, (_, at) => ({ text: `topic${at % 7} theme${at % 6} claim${at}` }));
    const options = { method, top: 3, threads: 1, encoder: method === "bm25" ? undefined : tinyModel("bert") };
    const all = await search(posts, { ...options, claims });
    expect(all.map(({ claim }) => claim)).toEqual(claims.flatMap(({ text }) => [text, text, text]));
    for (const at of [0, 200, 599])
      expect(all.slice(3 * at, 3 * at + 3)).toEqual(await search(posts, { ...options, claims: [claims[at]] }));
  },
);

test("matches that are too long for one string come in small batches", async () => {
  const text = `masks ${"x".repeat(200_000)}`;
  const posts = file("long.jsonl", Array.from({ length: 30 }, (_, id) => JSON.stringify({ id, text })).join("\n"));
  const claims = Array.from({ length: 120 }, (_, at) => ({ text: `masks ${at}` }));
  const sizes = [];
  for await (const matches of streamMatches(posts, { claims, method: "bm25" }))
    sizes.push(total(matches.map((match) => match.text.length)));
  expect(total(sizes)).toBe(120 * 30 * text.length);
  expect(Math.max(...sizes)).toBeLessThan(1e6);
});

test("wrong settings are refused", async () => {
  const claims = [{ text: "masks" }];
  await expect(search("-", { claims: [] })).rejects.toThrow(/--claims/);
  await expect(search("-", { claims, top: 0 })).rejects.toThrow(/top is 0/);
  await expect(search("-", { claims, top: 5, candidates: 2 })).rejects.toThrow(/at least 5/);
  await expect(search("-", { claims, method: "bm25", encoder: "any" })).rejects.toThrow(/uses no encoder/);
});

test("the command searches a pipe and writes pairs that carry no other claim's label", async () => {
  const claims = file("claims.json", '{"F1": "Masks protect (NOT *)", "F2": "Vaccines alter DNA", "F3": "Zebras"}');
  const out = path("pairs.csv");
  const { status, stderr } = run(
    ["search", "-", "--claims", claims, "--method", "bm25", "--top", "1", "--out", out],
    POSTS,
  );
  expect(status).toBe(0);
  expect(stderr).toContain('No post shares a word with 1 claim: "Zebras"');
  const pairs = await readPosts(out);
  expect(pairs).toMatchObject([
    { id: "2", claim: "Masks protect (NOT *)", claimId: "F1", columns: { rank: "1", likes: "5", input_label: "0" } },
    { id: "4", claim: "Vaccines alter DNA", claimId: "F2" },
  ]);
  expect(run(["search", out, "--claims", claims, "--out", claims]).stderr).toContain("is an input too");
});
