import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { batcher } from "../../src/service/http/batcher.js";

const { signal } = new AbortController();
const posts = (name: string, length: number) =>
  Array.from({ length }, (_, at) => ({ id: `${name}.${at}`, text: name, claim: "c" }));

/** Labels each post with the evidence that was asked for, and fails on one called "bad". */
function recording(alone = false) {
  const batches: string[][] = [];
  const predict = batcher(async (pairs, evidence) => {
    batches.push(pairs.map(({ text }) => text));
    // Batches overtake each other.
    await sleep(batches.length % 3);
    if (pairs.some(({ text }) => text === "bad")) throw new Error("bad post");
    return pairs.map(({ id }) => ({ id, evidence })) as never;
  }, alone);
  return { batches, predict };
}

test("each request gets its own rows in order, however they are batched", async () => {
  const request = fc.record({ size: fc.nat(700), evidence: fc.nat(1), delay: fc.nat(3) });
  const property = fc.asyncProperty(fc.array(request, { maxLength: 12 }), async (requests) => {
    const { predict } = recording();
    const answered = requests.map(async ({ size, evidence, delay }, at) => {
      await sleep(delay);
      const own = posts(String(at), size);
      const rows = await predict(own, evidence, new AbortController().signal);
      expect(rows).toEqual(own.map(({ id }) => ({ id, evidence })));
    });
    await Promise.all(answered);
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test("a small request does not wait for a large one, and one that is given up is not labelled further", async () => {
  const { predict, batches } = recording();
  const leaving = new AbortController();
  const large = predict(posts("large", 20_000), 0, leaving.signal);
  await predict(posts("small", 1), 0, signal);
  leaving.abort(new Error("gone"));
  await expect(large).rejects.toThrow("gone");
  await predict(posts("later", 1), 0, signal);
  expect(batches.flat().length).toBeLessThan(2000);
});

test("a post that fails fails only its own request", async () => {
  const { predict } = recording();
  const names = ["a", "bad", "b", "c"];
  const outcomes = await Promise.allSettled(names.map((name) => predict(posts(name, 1), 0, signal)));
  expect(outcomes.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled", "fulfilled"]);
});

test("where rows depend on their neighbours, a request is neither split nor joined", async () => {
  const { predict, batches } = recording(true);
  await Promise.all([1, 900, 2].map((size) => predict(posts("a", size), 0, signal)));
  expect(batches.map(({ length }) => length)).toEqual([1, 900, 2]);
});
