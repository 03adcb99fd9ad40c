import { expect, test } from "vitest";
import { readPosts } from "../../src/posts/index.js";
import { drawSample, report } from "../../src/report/index.js";
import { path } from "../posts/support.js";
import { biased, row, rowsFile } from "./support.js";

const rows = biased(3000);
const predictions = rowsFile(rows);
const labelled = (posts: readonly { id: string; claim?: string }[]): string =>
  rowsFile(posts.map(({ id, claim }) => ({ id, claim, stance: rows[Number(id)].truth })));

async function draw(name: string, size: number, seed?: number) {
  await drawSample(predictions, { size, seed, out: path(name) });
  return readPosts(path(name));
}

test("a drawn sample, once labelled, corrects a biased model's shares", async () => {
  const drawn = await draw("sample.xlsx", 300);
  expect(new Set(drawn.map(({ id }) => id)).size).toBe(300);
  expect(drawn.filter(({ stance, columns }) => stance || columns)).toEqual([]);

  const [plain, corrected] = [await report(predictions), await report(predictions, { sample: labelled(drawn) })];
  const share = rows.filter(({ truth }) => truth === "accept").length / rows.length;
  expect(plain.overall.accept.low).toBeGreaterThan(share + 0.1);
  expect(corrected.overall.accept.low).toBeLessThan(share);
  expect(corrected.overall.accept.high).toBeGreaterThan(share);
  expect(corrected.overall).toMatchObject({ sampled: 300, accept: { count: plain.overall.accept.count } });
  expect(corrected.claims.map((claim) => claim.corrected)).toEqual([true, true, true]);
  expect(corrected.cautions).toEqual([]);
});

test("a seed gives one sample, which is never written over", async () => {
  const first = await draw("a.csv", 20, 7);
  expect((await draw("b.csv", 50, 7)).slice(0, 20)).toEqual(first);
  expect(await draw("c.csv", 20, 8)).not.toEqual(first);
  await expect(draw("a.csv", 20)).rejects.toThrow(/may hold your labels/);
  expect(await draw("all.csv", 5000)).toHaveLength(3000);
});

test("a claim with few labelled posts keeps the model's shares", async () => {
  const { claims, overall } = await report(predictions, { sample: labelled(rows.slice(0, 14)) });
  expect(overall.corrected).toBe(true);
  const last = claims[2];
  expect(last).toMatchObject({ corrected: false, accept: { share: last.accept.count / last.posts } });
});

test("a sample that was picked by stance earns a caution", async () => {
  const sample = labelled(rows.filter(({ stance }) => stance === "reject").slice(0, 100));
  expect((await report(predictions, { sample })).cautions).toEqual([expect.stringContaining("not random")]);
});

test("posts that share an id are told apart by their text", async () => {
  const twins = [row(1, "X", "accept", 0.8, { text: "Yes" }), row(1, "X", "reject", 0.8, { text: "No" })];
  const { overall } = await report(rowsFile(twins), { sample: rowsFile([{ ...twins[1], probabilities: undefined }]) });
  expect(overall.scores?.confusion[1]).toEqual([0, 1, 0]);
});

test.each([
  [[{ id: "9", claim: "X", stance: "none" }], /post "9" on "X" is not among the predictions/],
  [[1, 2].map(() => ({ id: "1", claim: "X", stance: "none" })), /more often than it was predicted/],
  [[{ id: "1", stance: "none" }], /Add a claim column/],
  [[{ id: "1", claim: "X", stance: "" }], /no labelled post/],
  [[row(1, "X", "accept")], /holds a model's labels/],
])("a sample that does not fit is refused: %j", async (sample, message) => {
  const both = rowsFile([row(1, "X", "accept"), row(1, "Y", "accept")]);
  await expect(report(both, { sample: rowsFile(sample) })).rejects.toThrow(message);
});

test("the least sure posts are drawn claim by claim, the least sure first, and each text once", async () => {
  const sureness = { a: [0.9, 0.4, 0.5, 0.45, 0.4], b: [0.8, 0.7] };
  const posts = Object.entries(sureness).flatMap(([claim, all]) =>
    all.map((accept, at) => {
      const probabilities = { accept, reject: (1 - accept) / 2, none: (1 - accept) / 2 };
      return { id: claim + at, claim, text: `${accept}`, stance: "accept", probabilities };
    }),
  );
  await drawSample(rowsFile(posts), { size: 5, leastSure: true, out: path("unsure.csv") });
  expect((await readPosts(path("unsure.csv"))).map(({ id }) => id)).toEqual(["a1", "b1", "a3", "b0", "a2"]);
  const bare = rowsFile([{ id: "1", claim: "a", stance: "accept" }]);
  await expect(drawSample(bare, { size: 1, leastSure: true })).rejects.toThrow(/no probabilities/);
});
