import { writeFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { openParses } from "../../src/language/conllu.js";
import { readLexicon } from "../../src/language/lexicon.js";
import { checkSystem } from "../../src/systems/needs.js";
import { scratchPaths } from "../encoder/support.js";

const path = scratchPaths();
let files = 0;
async function file(content: string | Buffer): Promise<string> {
  const name = path(String(files++));
  await writeFile(name, content);
  return name;
}

/** Each row is a word's number, form, head and relation. */
const sentence = (comments: string, ...rows: string[]): string =>
  `${comments}\n${rows.map((row) => row.replace(/(\S+) (\S+) (\S+) (\S+)/, "$1\t$2\t_\tX\t_\t_\t$3\t$4\t_\t_")).join("\n")}\n\n`;
const masks = (comments: string) => sentence(comments, "1 Masks 2 nsubj", "2 work 0 root");
const wear = (comments: string) => sentence(comments, "1 Wear 0 root", "2 one 1 obj");

async function arcsOf(contents: (string | Buffer)[], ...texts: string[]): Promise<string[]> {
  const parses = await openParses(await Promise.all(contents.map(file)));
  const found = await Promise.all(texts.map((text) => parses.wordsOf({ id: "7", text }))).finally(parses.close);
  return found.map((words) => words.map(({ form, head }) => `${form}:${head}`).join(" "));
}

describe("parses", () => {
  const both = masks("# newdoc id = 7") + wear("# sent_id = x");
  test.each([
    ["newdoc", both],
    ["numbered sentences", masks("# sent_id = 7-1") + wear("# sent_id = 7-2") + masks("# sent_id = 7-1")],
    ["one sent_id", masks("# sent_id = 7") + wear("# sent_id = 7") + wear("# sent_id = 8")],
    ["post_id", masks("# post_id = 7\n# sent_id = 1") + wear("# post_id = 7\n# sent_id = 2")],
    ["Windows", Buffer.from(`\uFEFF${both.trim().replaceAll("\n", "\r\n")}`, "utf16le")],
    ["gzip", gzipSync(both)],
  ])("join a post's sentences: %s", async (_, content) => {
    expect(await arcsOf([content], " Masks  work\nWear one")).toEqual(["Masks:1 work:-1 Wear:-1 one:2"]);
  });

  test("go by the text where ids clash or look like sentences' numbers, and an empty post needs none", async () => {
    const expected = ["Wear:-1 one:0", "Masks:1 work:-1", ""];
    for (const contents of [
      [masks("# newdoc id = 7"), wear("# newdoc id = 7")],
      [masks("# newdoc id = 7") + wear("# newdoc id = 7")],
      [masks("# sent_id = post-1") + wear("# sent_id = post-2")],
    ])
      expect(await arcsOf(contents, "Wear one", "Masks work", " ")).toEqual(expected);
    await expect(arcsOf([masks("# newdoc id = 7")], "Masks fail")).rejects.toThrow(/no parse has the text of post "7"/);
  });

  test("read tokens of several words, empty nodes and rewritten tokens", async () => {
    const split = sentence("# sent_id = 1", "1-2 zum _ _", "1 zu 3 case", "2 dem 3 det", "2.1 x _ _", "3 Arzt 0 root");
    const rewritten = sentence("# sent_id = 2\n# text = (no", "1 -LRB- 2 punct", "2 no 0 root");
    expect(await arcsOf([split + rewritten], "zum Arzt", "(no")).toEqual(["zu:2 dem:2 Arzt:-1", "-LRB-:1 no:-1"]);
  });

  test.each([
    ["id,text\n1,hello", /line 1: the line has 1 of 10 cells/],
    [sentence("#", "1 a _ _"), /line 2: the word "a" has no head/],
    [sentence("#", "1 a 0 root", "1 b 0 root"), /line 3: "1" is not the next word's number/],
    [sentence("#", "1 a 5 obj"), /line 2: a word's head lies past/],
    ["# nothing\n", /holds no parses/],
  ])("refuse %j", async (content, message) => {
    await expect(arcsOf([content])).rejects.toThrow(message);
  });
});

describe("a lexicon", () => {
  test.each([
    ["NRC's", "A title, and terms\n....\n\nword\tfear\t1\nword\tjoy\t0\nword\tanger\t1\ncalm\tfear\t0\nsun\tjoy\t1\n"],
    ["a table", '\uFEFFEmotion;Word\r\nFear;Word\r\nanger;"word"\r\njoy;sun\r\n;\r\n'],
    ["weights", "word,emotion,score\nword,fear,0.5\nword,anger,0.2\nsun,joy,0.9\nsun,fear,0.0"],
    ["a column for each emotion", "English Word\tfear\tanger\tjoy\nword\t1\t1\t0\nsun\t0\t0\t1\n"],
    ["NRCLex's", '{\n "word": ["fear", "anger"],\n "sun": ["joy"], "calm": []}'],
    ["SenticNet", "senticnet = {}\nsenticnet['word'] = [0, '#fear', '#anger', 'x']\nsenticnet['sun'] = ['#joy', None]"],
  ])("is read as %s", async (_, content) => {
    expect(Object.fromEntries(await readLexicon(await file(content)))).toEqual({
      word: ["fear", "anger"],
      sun: ["joy"],
    });
  });

  test.each([
    ["good\t3\nbad\t-3", /line 1: .* is not a word and its emotion/],
    ["good\nbad", /gives no word an emotion/],
    ['{"good": 3}', /"good" has "3" for its emotions/],
    ['{"good": [', /not valid JSON/],
    [Array.from({ length: 200 }, (_, at) => `joy,w${at}`).join("\n"), /over 100 emotions/],
  ])("is refused, case %#", async (content, message) => {
    await expect(readLexicon(await file(content))).rejects.toThrow(message);
  });
});

test("a system says what it lacks before any training", async () => {
  const parses = await file(masks("# sent_id = 1"));
  const post = (text: string) => [{ id: "9", claim: "c", text }];
  await expect(checkSystem({ system: "les-gat" })).rejects.toThrow(/--parses.*--lexicon/);
  await expect(checkSystem({ system: "les-gat", parses, lexicon: path("none") })).rejects.toThrow(/no such file/);
  await expect(checkSystem({ system: "bart-syntax", parses }, post("Other"))).rejects.toThrow(/post "9"/);
  await checkSystem({ system: "bart-syntax", parses }, post("Masks work"));
  for (const system of ["lacrscore", "nli"] as const)
    await expect(checkSystem({ system, task: "premise" })).rejects.toThrow(/only stances.*classifier/);
});
