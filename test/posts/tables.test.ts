import { gzipSync } from "node:zlib";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import writeWorkbook from "write-excel-file/node";
import { readPosts } from "../../src/posts/index.js";
import { file, path, read } from "./support.js";

describe("tables", () => {
  test.each([
    ["any case", "ID,Tweet,Target,STANCE\n1,Masks work,masks,Favor\n2,They do not,masks,\n"],
    ["a title", "Tweets\nExported, at last\n\nid,text,claim,label\n1,Masks work,masks,agree\n2,They do not,masks,NA"],
    [
      "empty rows and columns",
      ";id;;text;claim;stance;\n;;;;;;\n;1;;Masks work;masks;pro;\n\n;2;;They do not;masks;\n",
    ],
    ["mixed line ends", "id|text|claim|stance\r\n1|Masks work|masks|FAVOR\n2|They do not|masks|\r\r\n"],
    [
      "a second header",
      "\uFEFFid,text,claim,stance\n1,Masks work,masks,for\n\uFEFFid,text,claim,stance\n2,They do not,masks,",
    ],
    ["RumourEval's names", "id,source_text,reply_text,label\n1,masks,Masks work,support\n2,masks,They do not,\n"],
  ])("with %s read as a clean one does", async (_, content) => {
    expect((await read("posts.csv", content)).posts).toEqual([
      { id: "1", text: "Masks work", claim: "masks", stance: "accept" },
      { id: "2", text: "They do not", claim: "masks" },
    ]);
  });

  test("of one column keep their commas, and plain text is a post on each line", async () => {
    expect((await read("one.csv", 'text\nYes, really\n"No, never"\n')).texts).toEqual(["Yes, really", "No, never"]);
    expect((await read("a.txt", 'Yes, really\r\n\r\n"No", never\r\n')).texts).toEqual(["Yes, really", '"No", never']);
  });

  test("do not let a stray quote swallow rows in silence", async () => {
    expect((await read("a.tsv", 'id\ttext\n1\t"Open\n2\tmiddle\n3\tshut"\n')).texts).toEqual([
      '"Open',
      "middle",
      'shut"',
    ]);
    const open = await read("a.csv", 'id,text\n1,"Open\n2,next\n');
    expect(open.texts).toEqual(['"Open', "next"]);
    expect(open.warnings).toMatch(/line 2: a quote/);
    expect((await read("a.csv", 'id,text\n1,"Open\n2,shut"\n')).warnings).toMatch(/line 2: .* look like rows/);
    await expect(read("a.csv", 'id,text\n"1","say "no" to it"\n')).rejects.toThrow(/line 2: a quote/);
  });

  test("keep a tab and a line break in a quoted cell", async () => {
    const { texts } = await read("a.tsv", 'id\ttext\n1\t"first line\nsee\tthis"\n2\tplain\n');
    expect(texts).toEqual(["first line\nsee\tthis", "plain"]);
  });

  test("keep an apostrophe that is not our own guard", async () => {
    expect((await read("a.csv", "id,text\n1,'@ann said so'\n")).texts).toEqual(["'@ann said so'"]);
  });

  test("stop at a broken row, naming its line, or skip it on request", async () => {
    const content = 'id,text,stance\n1,"two\nlines",accept\n2,cut\nin two,none\n3,whole,reject\n';
    await expect(read("a.csv", content)).rejects.toThrow(/a\.csv, line 4: the row has 2 cells .* --skip-broken/);
    const { texts, warnings } = await read("a.csv", content, { skipBroken: true });
    expect(texts).toEqual(["two\nlines", "whole"]);
    expect(warnings).toMatch(/line 4.*\n.*line 5.*\n.*skipped 2 broken rows/);
  });

  test.each(["a.csv", "a.txt"])("never have their header guessed, as %s", async (name) => {
    const content = "7,Is it so?,comment\n8,It is not,deny\n9,It is,support\n";
    await expect(read(name, content)).rejects.toThrow(/--header/);
    const { posts } = await read(name, content, { header: ["id", "text", "stance"] });
    expect(posts.map(({ id, stance }) => `${id} ${stance}`)).toEqual(["7 none", "8 reject", "9 accept"]);
  });
});

describe("encodings", () => {
  test.each([
    ["windows-1252", "It’s the café owner’s “déjà-vu…” – não, nããããããão"],
    ["utf-8", "Маски 😷 \uFFFD"],
    ["utf-16le", "Маски 😷"],
    ["utf-16be", "Маски 😷"],
  ])("%s is read unaided, wherever a block ends", async (encoding, text) => {
    for (let length = 65_520; length < 65_532; length++) {
      const content = `text\n${"a".repeat(length)}\n${text}\n`;
      const bytes = iconv.encode(content, encoding, { addBOM: encoding.includes("16") });
      expect((await read("a.tsv", bytes)).texts.at(-1)).toBe(text);
    }
  });

  test.each([
    ["windows-1251", "Маски работают"],
    ["gbk", "口罩是有用的"],
    ["Shift_JIS", "マスクは効果があります。ワクチンは安全だと思います"],
  ])("%s is not taken for Windows-1252", async (encoding, text) => {
    const bytes = iconv.encode(`id,text,stance\n1,${text},accept\n`, encoding);
    await expect(read("a.csv", bytes)).rejects.toThrow(/line 2: .* --encoding/);
    expect((await read("a.csv", bytes, { encoding })).texts).toEqual([text]);
  });

  test("Windows-1252 is named at its first line, and one garbled word does not stop it", async () => {
    const bytes = iconv.encode(`text\n${"plain words\n".repeat(9000)}meÍ¢‘„‘îAnn\n`, "windows-1252");
    expect((await read("a.tsv", bytes)).warnings).toContain("line 9002: it is not UTF-8, and is read as windows-1252");
  });

  test("a bad byte in UTF-8 is reported, and replaced only on request", async () => {
    const bytes = Buffer.concat([Buffer.from("text\ncafé\nbad "), Buffer.from([0xe9, 10])]);
    await expect(read("a.csv", bytes)).rejects.toThrow(/line 3: the line is not valid UTF-8/);
    expect(await read("a.csv", bytes, { encoding: "utf-8" })).toMatchObject({
      texts: ["café", "bad \uFFFD"],
      warnings: expect.stringContaining("line 3"),
    });
  });
});

test("a workbook gives the sheet that has posts, with its numbers and dates", async () => {
  const date = { value: new Date("2021-03-04T00:00:00Z"), format: "dd/mm/yyyy" };
  const bytes = await writeWorkbook([
    { sheet: "About", data: [["Collected in March"]] },
    { sheet: "March", data: [["Survey"], [], ["ID", "Text", "Date"], [12, " 2021 ", date]] },
    { sheet: "April", data: [["Text"], ["Later"]] },
  ]).toBuffer();
  const { posts, warnings } = await read("a.xlsx", bytes);
  expect(posts).toMatchObject([{ id: "12", text: " 2021 ", date: "2021-03-04" }]);
  expect(warnings).toContain('only the sheet "March" is read, not "April"');
  expect((await read("a.xlsx", bytes, { sheet: "april" })).texts).toEqual(["Later"]);
  await expect(read("a.xlsx", bytes, { sheet: "May" })).rejects.toThrow(/"About", "March", "April"/);
});

describe("refusals", () => {
  const huge = "a".repeat(5_000_000);
  test.each<[string, string | Uint8Array, RegExp]>([
    ["long.csv", `id,text\n1,${huge}\n`, /line 2: the row is over 4,000,000 characters/],
    ["long.txt", huge, /line 1: the row is over 4,000,000 characters/],
    ["long.jsonl", JSON.stringify({ text: huge }), /line 1: the post is over 1,000,000 characters/],
    ["deep.json", "[".repeat(100_000), /nested over 64/],
    ["deep.jsonl", `{"text":"a","b":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, /nested over 64/],
    ["bomb.txt.gz", gzipSync(Buffer.alloc(20_000_000, "\n")), /unpacks to over 500 times/],
    ["cut.csv.gz", gzipSync("id,text\n1,Masks work\n").subarray(0, -6), /cut short/],
    ["old.xls", Buffer.from("d0cf11e0a1b11ae1", "hex"), /Save it as \.xlsx/],
    ["empty.csv", "", /holds no posts/],
  ])("%s", (name, content, message) => expect(read(name, content)).rejects.toThrow(message));

  test("a workbook with one value far from the rest", async () => {
    const parts = unzipSync(await writeWorkbook([["text"], ["One"]]).toBuffer());
    const sheet = "xl/worksheets/sheet1.xml";
    parts[sheet] = strToU8(strFromU8(parts[sheet]).replace('r="A2"', 'r="XFD1048576"'));
    await expect(read("far.xlsx", zipSync(parts))).rejects.toThrow(/span over 50,000,000 cells/);
  });

  test("a path that is missing, or a folder", async () => {
    await expect(readPosts([file("a.txt", "fine"), path("gone.csv")])).rejects.toThrow(/gone\.csv: .* no such file/);
    await expect(readPosts(path())).rejects.toThrow(/is a folder/);
  });
});
