import fc from "fast-check";
import { expect, test } from "vitest";
import { retrieve } from "../../src/search/retrieve.js";
import { termsOf } from "../../src/search/terms.js";

async function* batchesOf(texts: string[], size: number) {
  const posts = texts.map((text, at) => ({ id: String(at), text }));
  for (let start = 0; start < posts.length; start += size) yield posts.slice(start, start + size);
}

async function bestPosts(batches, claims: string[], top: number) {
  const found = [];
  for await (const { ranked, posts } of retrieve(batches, claims, top)) {
    for (const best of ranked)
      found.push(await Promise.all(best.map(async ({ item, score }) => ({ item: await posts.read(item), score }))));
  }
  return found;
}

/** Lucene's BM25, as it is printed. */
function textbook(claim: string, texts: string[]): number[] {
  const posts = texts.map(termsOf);
  const meanLength = posts.flat().length / posts.length;
  return posts.map((post) =>
    termsOf(claim).reduce((score, term) => {
      const frequency = post.filter((other) => other === term).length;
      const having = posts.filter((other) => other.includes(term)).length;
      const idf = Math.log(1 + (posts.length - having + 0.5) / (having + 0.5));
      return frequency
        ? score + (idf * frequency) / (frequency + 1.5 * (0.25 + (0.75 * post.length) / meanLength))
        : score;
    }, 0),
  );
}

test.each([
  ["The Vaccines aren't WORKING, a 5G plot", ["vaccin", "aren", "work", "5g", "plot"]],
  ["#StayHome@realDonald https://t.co/masks", ["stayhom", "stay", "home", "realdonald", "real", "donald"]],
  ["#COVID19 ❤️masks 𝐌𝐚𝐬𝐤𝐬", ["covid19", "covid", "19", "mask", "mask"]],
  ["口罩有效ok Маски", ["口罩", "罩有", "有效", "ok", "маски"]],
  ['title:(masks OR NOT "jabs")^2 -.*', ["titl", "mask", "jab"]],
])("the terms of %s", (text, terms) => expect(termsOf(text)).toEqual(terms));

test("scores are those of bm25s 0.3", async () => {
  const texts = ["masks work and masks help", "vaccines work", "schools close again today", "cloth masks fail"];
  const [found] = await bestPosts(batchesOf(texts, 3), ["masks work"], 10);
  expect(found.map(({ item, score }) => [item.id, score.toFixed(5)])).toEqual([
    ["0", "0.61991"],
    ["1", "0.33529"],
    ["3", "0.28720"],
  ]);
});

test("streaming gives the textbook's best posts, in batches of any size", () => {
  const word = fc.constantFrom("mask", "Masks", "#MaskUp", "up", "jab", "the", "school", "口罩", "😷", "work");
  const text = fc.array(word, { maxLength: 7 }).map((words) => words.join(" "));
  const small = fc.integer({ min: 1, max: 6 });
  return fc.assert(
    fc.asyncProperty(
      fc.array(text, { minLength: 1, maxLength: 40, size: "max" }),
      fc.array(text, { maxLength: 3 }),
      small,
      small,
      async (texts, claims, top, size) => {
        const found = await bestPosts(batchesOf(texts, size), claims, top);
        claims.forEach((claim, index) => {
          const scores = textbook(claim, texts);
          const best = scores
            .filter((score) => score > 0)
            .sort((a, b) => b - a)
            .slice(0, top);
          expect(found[index].map(({ score }) => score)).toEqual(best.map((score) => expect.closeTo(score, 9)));
          for (const { item, score } of found[index]) expect(scores[Number(item.id)]).toBeCloseTo(score, 9);
        });
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});

test("of equal posts the earliest are kept, however many words pass by", async () => {
  const texts = Array.from(
    { length: 20_000 },
    (_, at) => `masks ${[..."abcdefghij"].map((letter) => `${letter}${at}`).join(" ")}`,
  );
  const [masks, rare] = await bestPosts(batchesOf(texts, 500), ["masks", "j19999"], 3);
  expect(masks.map(({ item }) => item.id)).toEqual(["0", "1", "2"]);
  expect(rare.map(({ item }) => item.id)).toEqual(["19999"]);
});
