import fc from "fast-check";
import { expect, test } from "vitest";
import { toRow } from "../../src/posts/index.js";
import { jsonLines, read } from "./support.js";

const TEXTS = ["I don't want more bike lanes!", "Yes, they keep our children safe."];
const OTHERS = ["The council meets on Monday.", "Prices rose again this year."];
const CLAIMS = ["Should the town build more lanes?", "Should the town remove its lanes?"];
const TOKENS = ['[["want", "bike", "lanes"]]', "['keep', 'children', 'safe']"];
const TOPIC = ["Transport", "Transport"];

type Columns = Record<string, unknown[]>;
const rowsOf = (columns: Columns) =>
  TEXTS.map((_, at) => Object.fromEntries(Object.entries(columns).map(([name, cells]) => [name, cells[at]])));
const pairs = async (rows: object[]) =>
  (await read("a.jsonl", jsonLines(...rows))).posts.map(({ text, claim }) => [text, claim]);

test.each<[string, Columns]>([
  ["a topic that groups the questions", { comment: TEXTS, question: CLAIMS, topic: TOPIC }],
  ["lists of tokens", { post: TEXTS, text: TOKENS, topic: TOKENS, topic_str: CLAIMS }],
  ["a stripped copy", { tweet: TEXTS, text: ["want bike lane", "keep children safe"], claim: CLAIMS, topic: OTHERS }],
  ["a cut copy", { content: TEXTS, text: ["I don't want more…", TEXTS[1]], target: CLAIMS, topic: TOPIC }],
  ["a copy in HTML", { text: TEXTS, content: TEXTS.map((text) => `<p>${text}</p>`), target: CLAIMS, topic: CLAIMS }],
  [
    "addresses and numbers",
    { post: ["https://a.org/1", "https://a.org/2"], body: TEXTS, target: [0, 1], topic: CLAIMS },
  ],
  ["a remark here and there", { tweet: TEXTS, comment: ["hard to say", ""], claim: CLAIMS }],
  [
    "a full text that only long posts have",
    { full_text: [TEXTS[0], null], text: ["I don't…", TEXTS[1]], claim: CLAIMS },
  ],
])("the text and the claim are found beside %s, in any order, and again in our output", (_, columns) => {
  const entries = Object.entries(columns);
  const expected = TEXTS.map((text, at) => [text, CLAIMS[at]]);
  return fc.assert(
    fc.asyncProperty(fc.shuffledSubarray(entries, { minLength: entries.length }), async (shuffled) => {
      const rows = rowsOf(Object.fromEntries(shuffled));
      expect(await pairs(rows)).toEqual(expected);
      const { posts } = await read("a.jsonl", jsonLines(...rows));
      expect(await pairs(posts.map((post) => toRow(post)))).toEqual(expected);
    }),
    { seed: 1, numRuns: 5 },
  );
});

test.each<[Columns, RegExp]>([
  [{ post: OTHERS, comment: TEXTS }, /"post", "comment" could each hold the text.* --text-column/],
  [{ id: [1, 2], text: OTHERS, reply: TEXTS }, /"text", "reply" could each hold the text/],
  [
    { text: TEXTS, target: ["lanes", "lanes"], question: CLAIMS },
    /"target", "question" could each hold the claim.* --claim-column/,
  ],
  [{ text: TEXTS, claim: ["F1", "F2"], topic: TOPIC }, /"claim", "topic" could each hold the claim/],
  [{ text: TOKENS }, /"text" holds no texts but lists.* --text-column/],
  [{ text: TEXTS, target: ["FAVOR", "AGAINST"] }, /holds no claims but labels.* --stance-column target/],
])("%j stops the run", (columns, message) => expect(pairs(rowsOf(columns))).rejects.toThrow(message));
