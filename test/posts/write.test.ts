import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { checkOutput, type Row, readPredictions, toRow, withClaim, writeRows } from "../../src/posts/index.js";
import { toGrid } from "../../src/posts/output/grid.js";
import { collect } from "../../src/posts/read.js";
import { file, path } from "./support.js";

test.each(["csv", "tsv", "jsonl", "json", "xlsx"])(
  "predictions in .%s read back, with a column that comes late",
  async (extension) => {
    const row = {
      id: "1380242611781386245",
      claim: "masks",
      text: "=1+1",
      stance: "accept",
      probabilities: { accept: 0.9, none: 1e-7 },
    };
    const out = path("new", `labels.${extension}`);
    expect(await writeRows(out, [[row], [{ ...row, note: "late" }]])).toBe(2);
    expect(await readPredictions(out)).toMatchObject([row, { ...row, columns: { note: "late" } }]);
  },
);

test("no text is a formula in a spreadsheet, and numbers stay numbers", async () => {
  const rows = ["=1+1", "+1", "-1", "@ann"].map((text) => ({ id: "1", text, "=x": "-2.5" }));
  await writeRows(path("a.csv"), [rows]);
  expect(readFileSync(path("a.csv"), "utf8")).toBe(
    "\uFEFFid,text,'=x\n1,'=1+1,-2.5\n1,'+1,-2.5\n1,'-1,-2.5\n1,'@ann,-2.5\n",
  );
  await writeRows(path("a.xlsx"), [rows]);
  const sheet = strFromU8(unzipSync(readFileSync(path("a.xlsx")))["xl/worksheets/sheet1.xml"]);
  expect(sheet.match(/<c [^>]*t="s"/g)).toHaveLength(15);
});

test.each(["csv", "jsonl", "xlsx"])("a failure leaves the old .%s, and nothing else", async (extension) => {
  mkdirSync(path(extension));
  const out = path(extension, `a.${extension}`);
  writeFileSync(out, "old");
  function* failing(): Generator<Row[]> {
    yield [{ id: "1", text: "One" }];
    throw new Error("stopped");
  }
  await expect(writeRows(out, failing())).rejects.toThrow("stopped");
  expect(readFileSync(out, "utf8")).toBe("old");
  expect(readdirSync(path(extension))).toEqual([`a.${extension}`]);
});

test("the draft of a killed run goes when its file is next written", async () => {
  const { pid } = spawnSync(process.execPath, ["--version"]);
  mkdirSync(path("drafts"));
  const drafts = [pid, process.pid].map((owner) => `.a.jsonl.${owner}-0123abcd.partial`);
  for (const draft of drafts) writeFileSync(path("drafts", draft), "");
  await writeRows(path("drafts", "a.jsonl"), []);
  expect(readdirSync(path("drafts")).sort()).toEqual([drafts[1], "a.jsonl"]);
});

test("an output is refused if it is an input by any name, or cannot be written", async () => {
  const input = file("a.csv", "text\nOne\n");
  symlinkSync(input, path("link.csv"));
  await expect(writeRows(path("link.csv"), [], { inputs: [input] })).rejects.toThrow(/is an input too/);
  await expect(checkOutput(path("a.pdf"))).rejects.toThrow(/\.jsonl/);
  await expect(checkOutput(`${input}/b.csv`)).rejects.toThrow(/not a folder/);
  await expect(writeRows(path("long.xlsx"), [[{ id: "1", text: "a".repeat(40_000) }]])).rejects.toThrow(/32,767/);
});

test("keys that differ by row share a cell, so that a table grows no faster than its rows, and loses nothing", async () => {
  const shapes = {
    nested: (at) => ({ user: { name: "ann", likes: { [`u${at}`]: at } } }),
    deep: (at) => ({ tree: { [`a${at % 40}`]: { [`b${at % 41}`]: at } } }),
    top: (at) => ({ [`k${at}`]: { n: at } }),
  };
  const leaves = (value, name) =>
    typeof value === "object"
      ? Object.entries(value).flatMap(([key, inner]) => leaves(inner, name ? `${name}.${key}` : key))
      : [`${name} ${value}`];
  const property = fc.asyncProperty(
    fc.subarray(Object.values(shapes)),
    fc.integer({ min: 1, max: 1500 }),
    async (parts, length) => {
      const rows = Array.from({ length }, (_, at) =>
        Object.assign({ id: `${at}`, text: "a" }, ...parts.map((part) => part(at))),
      );
      const [names, ...table] = await collect(toGrid([rows]));
      expect(names.length).toBeLessThanOrEqual(501);
      const found = table.map((cells) =>
        cells
          .flatMap((cell, at) =>
            cell === null
              ? []
              : leaves(cell[0] === "{" ? JSON.parse(cell) : cell, names[at].replace("other_columns", "")),
          )
          .sort()
          .join(),
      );
      expect(found).toEqual(rows.map((row) => leaves(row, "").sort().join()));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 12 });
  const [names] = await collect(toGrid([Array.from({ length: 200 }, (_, at) => shapes.nested(at))]));
  expect(names).toEqual(["id", "text", "user.name", "user.likes"]);
});

test("a wide table that is filled keeps its columns, as far as Excel has them", async () => {
  const wide = (length) => [[{ id: "1", text: "a", n: { ...Array.from({ length }, () => 1) } }]];
  expect((await collect(toGrid(wide(20_000))))[0]).toHaveLength(20_002);
  expect(await writeRows(path("wide.xlsx"), wide(16_382))).toBe(1);
  await expect(writeRows(path("wide.xlsx"), wide(16_383))).rejects.toThrow(/16,384 columns.*\.csv/);
});

test("a value that a command displaces is kept under another name", () => {
  const post = { id: "1", text: "One", claim: "masks", stance: "reject" as const, columns: { Score: 3, label: "x" } };
  expect(toRow(post, { stance: "accept", score: 1 })).toMatchObject({
    stance: "accept",
    input_stance: "reject",
    input_Score: 3,
  });
  expect(withClaim(post, { text: "masks" })).toEqual(post);
  expect(toRow(withClaim(post, { text: "jabs" }))).toEqual({
    id: "1",
    claim: "jabs",
    text: "One",
    input_claim: "masks",
    input_stance: "reject",
    Score: 3,
    input_label: "x",
  });
});
