// Labels meet their texts and their predictions by id, else by text, and by place only where there is nothing else.
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { evaluate, prepare, readPosts, report, STANCES, train, writeRows } from "../../src/index.js";
import { demoFile } from "../encoder/support.js";
import { file, jsonLines, path, read } from "./support.js";

const LOVE = "I love the bike lanes.";
const HATE = "I hate the bike lanes.";

describe("--texts", () => {
  const keyed = "key,claim,stance\n2,bike lanes,favor\n1,bike lanes,against\n";
  async function joined(labels, texts, options = {}) {
    const [name, textsName] = [labels, texts].map((content) => (content.includes(",") ? "a.csv" : "a.txt"));
    const { posts } = await read(name, labels, { texts: file(textsName, texts), ...options });
    return posts.map(({ id, text, stance }) => `${id} ${stance} ${text}`);
  }

  test.each([
    ["both files", keyed, `key,text\n2,${LOVE}\n1,${HATE}\n`],
    ["both files, in another order", keyed, `Key,text\n1,${HATE}\n7,Other\n2.0,${LOVE}\n2,${LOVE}\n`],
    ["the labels alone", keyed, `tweet_id,text\n1,${HATE}\n2,${LOVE}\n`],
    ["the texts alone", keyed.replace("key", "id"), `id,key,text\n2,1,${HATE}\n1,2,${LOVE}\n`],
  ])("goes by an --id-column that is in %s", async (_, labels, texts) => {
    expect(await joined(labels, texts, { idColumn: "key" })).toEqual([`2 accept ${LOVE}`, `1 reject ${HATE}`]);
  });

  test("pairs parallel files by place", async () => {
    const labels = { 1: "reject", 2: "accept" };
    expect(await joined("2\n1\n", `${LOVE}\n${HATE}\n`, { labels })).toEqual([`1 accept ${LOVE}`, `2 reject ${HATE}`]);
    expect(await joined("stance\nfor\ncon\n", `id,text\n2,${LOVE}\n1,${HATE}\n`).catch(String)).toMatch(/same order/);
    expect(await joined("stance\nfor\ncon\n", `id,text\n9,${LOVE}\n5,${HATE}\n`)).toEqual([
      `9 accept ${LOVE}`,
      `5 reject ${HATE}`,
    ]);
  });

  test.each([
    [
      "a shared column in another order",
      keyed,
      `key,text\n1,${HATE}\n2,${LOVE}\n`,
      {},
      /same order.*--id-column "key"/,
    ],
    ["keys under two names", keyed, `ref,text\n1,${HATE}\n2,${LOVE}\n`, {}, /same order/],
    [
      "more texts than labels",
      keyed,
      `key,text\n2,${LOVE}\n1,${HATE}\n3,More\n`,
      {},
      /2 rows and 3.*--id-column "key"/,
    ],
    ["ids against lines", keyed, `${HATE}\n${LOVE}\n`, { idColumn: "key" }, /same order/],
    [
      "two texts under one id",
      keyed,
      `key,text\n1,${HATE}\n1,${LOVE}\n`,
      { idColumn: "key" },
      /different texts under the id "1"/,
    ],
    [
      "a label's own text that differs",
      `id,text,stance\n1,${LOVE},for\n`,
      `id,text\n1,${HATE}\n`,
      {},
      /different texts/,
    ],
    ["rounded ids", "id,stance\n1.3E+18,for\n", `id,text\n1.3E+18,${HATE}\n`, {}, /no label found its text/],
    ["a column that no file has", keyed, `key,text\n1,${HATE}\n`, { idColumn: "kye" }, /no column "kye".*"key"/],
    [
      "two kinds of id",
      "id,post_id,stance\n1,2,for\n",
      `post_id,text\n1,${HATE}\n2,${LOVE}\n`,
      {},
      /both have a column "post_id"/,
    ],
  ])("stops at %s", async (_, labels, texts, options, message) => {
    await expect(joined(labels, texts, options)).rejects.toThrow(message);
  });
});

describe("predictions", () => {
  /** The share of right rows, by `evaluate` and by the report. */
  async function accuracy(gold, predictions, options = {}) {
    const [scored, summed] = await Promise.allSettled([
      evaluate(gold, { predictions, ...options }),
      report(predictions, { truth: gold, ...options }),
    ]);
    expect(summed.status, String(summed.reason)).toBe(scored.status);
    if (scored.reason) throw scored.reason;
    expect(summed.value.overall.scores.confusion).toEqual(Object.values(scored.value.confusion).map(Object.values));
    return scored.value.accuracy;
  }
  const rows = (...values) => file("rows.jsonl", jsonLines(...values));

  test("find their posts in any order, whichever side has ids, and whether or not we made those up", async () => {
    const post = fc.record({ text: fc.stringMatching(/^[a-d]{1,2}$/), claim: fc.constantFrom("x", "y") });
    const orders = fc
      .array(post, { minLength: 1, maxLength: 12 })
      .map((posts) =>
        posts.map((one, at) => ({
          ...one,
          id: `p${at}`,
          stance: STANCES[(one.text + one.claim).split("").reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % 3],
        })),
      )
      .chain((posts) =>
        fc.tuple(fc.shuffledSubarray(posts, { minLength: 1 }), fc.shuffledSubarray(posts, { minLength: posts.length })),
      );
    const ids = fc.constantFrom(
      (id) => id,
      () => undefined,
      (_, at) => at + 1,
    );
    const property = fc.asyncProperty(orders, ids, ids, async (sides, ...idsOf) => {
      const [gold, predicted] = sides.map((posts, side) =>
        rows(...posts.map((one, at) => ({ ...one, id: idsOf[side](one.id, at) }))),
      );
      expect(await accuracy(gold, predicted)).toBe(1);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
  });

  const [love, hate] = [
    { text: LOVE, stance: "accept" },
    { text: HATE, stance: "reject" },
  ];

  test("stop the run where texts disagree under one id", async () => {
    const gold = rows({ id: "a", ...love }, { id: "b", ...hate });
    await expect(accuracy(gold, rows({ id: "b", ...love }, { id: "a", ...hate }))).rejects.toThrow(
      /different texts under the id "a"/,
    );
    await expect(accuracy(rows({ id: 1, ...love }), rows({ id: 1, ...hate }))).rejects.toThrow(/different texts/);
    await expect(accuracy(rows(love), rows(hate))).rejects.toThrow(/is not among the predictions/);
  });

  test("match a text that a spreadsheet has saved", async () => {
    const predicted = rows(
      { id: "a", text: "@ann café 👍", stance: "accept" },
      { id: "b", text: "Да", stance: "none" },
    );
    expect(await accuracy(file("a.csv", "id,text,stance\na,'@ann café ??,for\nb,??,none\n"), predicted)).toBe(1);
    await expect(accuracy(file("a.csv", "id,text,stance\nb,Нет?,none\n"), predicted)).rejects.toThrow(
      /different texts/,
    );
  });

  test("go by the text where a spreadsheet has rounded the ids", async () => {
    const predicted = rows({ id: "1380242611781386245", ...hate }, { id: "1380242611781386999", ...love });
    expect(await accuracy(rows({ id: "1,38024E+18", ...love }, { id: "1,38024E+18", ...hate }), predicted)).toBe(1);
  });

  test("go by --id-column, and by place for bare labels", async () => {
    const gold = file("a.csv", "key,stance\nb,con\na,for\n");
    expect(await accuracy(gold, rows({ id: "a", ...love }, { id: "b", ...hate }), { idColumn: "key" })).toBe(1);
    await expect(accuracy(gold, rows({ id: "a", ...love }, { id: "b", ...hate }))).rejects.toThrow(/same order/);
    expect(await accuracy(file("a.txt", "for\nfor\n"), rows(love, hate))).toBe(0.5);
    expect((await evaluate(rows(love, hate), { predictions: file("a.txt", "for\ncon\n") })).accuracy).toBe(1);
    await expect(accuracy(file("a.txt", "for\n"), rows(love, hate))).rejects.toThrow(/1 row and 2/);
  });
});

describe("with a model", async () => {
  const model = await train(demoFile("train"), { system: "random" });
  afterAll(model.close);

  test("rows of resorted posts without ids are scored as the model is, also after prepare has numbered the labels", async () => {
    const posts = (await readPosts(demoFile("test"))).map(({ id: _, ...post }) => post);
    const gold = file("gold.jsonl", jsonLines(...posts));
    await model.predictToFile(file("resorted.jsonl", jsonLines(...posts.toReversed())), path("resorted.csv"));
    await prepare(gold, { out: path("numbered.xlsx") });
    const { confusion } = await evaluate(gold, { model });
    for (const labels of [gold, path("numbered.xlsx"), posts])
      expect((await evaluate(labels, { predictions: path("resorted.csv") })).confusion).toEqual(confusion);
  });

  test.each(["stance", "Stance", "label", "Gold Label"])(
    "the report finds true labels that came as %s",
    async (name) => {
      await model.predictToFile(file("a.csv", `claim,text,${name}\nx,${LOVE},for\nx,${HATE},con\n`), path("own.csv"));
      await model.predictToFile(path("own.csv"), path("twice.csv"));
      for (const rows of ["own.csv", "twice.csv"]) {
        const { confusion } = (await report(path(rows))).overall.scores;
        expect(confusion.map((counts) => counts[0] + counts[1] + counts[2])).toEqual([1, 1, 0]);
      }
      await writeRows(path("renamed.csv"), [
        [{ id: "1", claim: "x", text: LOVE, stance: "none", [`input_${name}`]: "for" }],
      ]);
      expect((await report(path("renamed.csv"))).truth).toBe(`the input_${name} column`);
    },
  );

  test("--claims wins over a column that is only guessed to be the claim", async () => {
    const claims = file("claims.txt", "Masks work\nJabs work\n");
    const topics = file("a.csv", "id,topic,text,stance\n1,health,Masks are useless,con\n2,masks WORK,They do,for\n");
    const warnings = [];
    const options = { claims, onWarning: (message) => warnings.push(message) };
    expect(await model.predict(topics, options)).toMatchObject([
      { id: "1", claim: "Masks work", topic: "health" },
      { id: "1", claim: "Jabs work", topic: "health" },
      { id: "2", claim: "masks WORK" },
    ]);
    await expect(train(topics, { system: "random", claims })).rejects.toThrow(/--claim-column/);
    expect(
      (await evaluate(topics, { model, claim: "Masks work" })).claims.map(({ claim }) => claim.toLowerCase()),
    ).not.toContain("health");
    const chosen = await model.predict(file("b.csv", "topic,text\nhealth,Hello\n"), {
      ...options,
      claimColumn: "topic",
    });
    expect(chosen).toMatchObject([{ claim: "health" }]);
    expect(warnings).toEqual([
      expect.stringMatching(/"topic" holds "health"/),
      expect.stringMatching(/--claims is not used/),
    ]);
  });
});
