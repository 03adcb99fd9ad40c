import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import fc from "fast-check";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { measure } from "../../src/evaluation/metrics.js";
import { STANCES, writeRows } from "../../src/posts/index.js";
import { report } from "../../src/report/index.js";
import { file, path } from "../posts/support.js";
import { biased, CLAIMS, row, rowsFile } from "./support.js";

test("counts by claim, emotion and premise are those of the rows", async () => {
  const rows = fc.array(
    fc.tuple(fc.constantFrom(...CLAIMS), fc.constantFrom(...STANCES), fc.constantFrom("joy", "fear"), fc.boolean()),
    { minLength: 1, maxLength: 40 },
  );
  const property = fc.asyncProperty(rows, async (drawn) => {
    const given = drawn.map(([claim, stance, emotion, premise], at) =>
      row(at, claim, stance, 0.7, { emotion, premise }),
    );
    const { overall, claims, emotions, premises } = await report(rowsFile(given));
    expect(overall.posts).toBe(given.length);
    for (const stance of STANCES) {
      const own = given.filter((post) => post.stance === stance);
      for (const group of claims) {
        const count = own.filter(({ claim }) => claim === group.claim).length;
        expect(group[stance]).toMatchObject({ count, share: count / group.posts });
      }
      for (const group of emotions)
        expect(group[stance].count).toBe(own.filter(({ emotion }) => emotion === group.emotion).length);
      expect(premises?.[stance].share).toBe(own.filter(({ premise }) => premise).length / own.length || 0);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test.each(["csv", "xlsx", "json"])("predictions as %s give the same numbers", async (format) => {
  const rows = biased(60);
  await writeRows(path(`same.${format}`), [rows]);
  expect((await report(path(`same.${format}`))).claims).toEqual((await report(rowsFile(rows))).claims);
});

test("claims that differ in case are one, rows without a stance are counted out, and the model is named", async () => {
  const rows = [
    row(1, "Masks work", "accept", 0.9, { model: "m1" }),
    row(2, "masks  WORK", "none"),
    { id: "3", text: "x" },
  ];
  const { claims, cautions, models } = await report(rowsFile(rows));
  expect(claims).toMatchObject([{ claim: "Masks work", posts: 2 }]);
  expect({ cautions, models }).toEqual({ cautions: [expect.stringContaining("1 row")], models: ["m1"] });
});

test("true labels, carried along or in a file, give evaluate's scores", async () => {
  const rows = biased(200);
  const expected = measure(rows.map(({ claim, truth, stance }) => ({ claim, truth, predicted: stance })));
  const truth = rowsFile(rows.map(({ id, claim, truth }) => ({ id, claim, stance: truth })).reverse());
  const carried = rowsFile(rows.map((post) => ({ ...post, input_stance: post.truth })));
  for (const { overall, claims } of [await report(carried), await report(rowsFile(rows), { truth })]) {
    expect(overall.scores?.confusion).toEqual(Object.values(expected.confusion).map(Object.values));
    expect(overall.corrected).toBe(false);
    for (const { claim, acceptF1, rejectF1 } of expected.claims)
      expect(claims.find((group) => group.claim === claim)?.scores).toMatchObject({ acceptF1, rejectF1 });
  }
});

test.each([
  [
    "are about another claim",
    CLAIMS.map((claim, at) => row(at, claim, "accept", 0.8, { input_stance: "none", input_claim: "X" })),
  ],
  ["were copied to every claim", CLAIMS.map((claim) => row(1, claim, "accept", 0.8, { input_stance: "none" }))],
  ["are not all understood", ["favor", "2"].map((label, at) => row(at, "X", "accept", 0.8, { input_stance: label }))],
])("carried labels that %s score nothing", async (_, rows) => {
  expect((await report(rowsFile(rows))).overall.scores).toBeUndefined();
});

test.each([
  ["hour", ["2024-03-01T22:10:00Z", "2024-03-02T00:59:00+02:00", "2024-03-02T01:00:00Z"], "2024-03-01T22"],
  ["day", ["2024-03-01", "2024-03-01", "2024-03-02"], "2024-03-01T00"],
  ["week", ["2024-03-03", "2024-02-26", "2024-09-01"], "2024-02-26T00"],
  ["month", ["2020-02-29", "2020-02-01", "2024-01-01"], "2020-02-01T00"],
  ["year", ["1969-12-31", "1969-01-01", "2024-01-01"], "1969-01-01T00"],
])("dates are counted by %s", async (unit, dates, start) => {
  const rows = [...dates, undefined].map((date, at) => row(at, "X", at ? "reject" : "accept", 0.8, { date }));
  const periods = [
    { start: `${start}:00:00.000Z`, accept: 1, reject: 1 },
    { accept: 0, reject: 1 },
  ];
  expect((await report(rowsFile(rows))).overTime).toMatchObject({ unit, undated: 1, series: [{ periods }] });
});

test("the tables hold the report's numbers, and no formula", async () => {
  const { claims } = await report(rowsFile([row(1, "=1+1", "accept"), row(2, "=1+1", "none")]), {
    csv: path("tables"),
  });
  expect(readdirSync(path("tables"))).toEqual(["report-claims.csv", "report-overall.csv"]);
  const { data } = Papa.parse(readFileSync(path("tables", "report-claims.csv"), "utf8").trim(), { header: true });
  expect(data).toMatchObject([{ claim: "'=1+1", accept_share: "0.5", accept_low: claims[0].accept.low.toFixed(6) }]);
});

test("thousands of long claims and posts give a page under 5 MB", async () => {
  const long = (at: number): string => `${at} ${"<&疫".repeat(700)}`;
  const rows = Array.from({ length: 1200 }, (_, at) => row(at, long(at), STANCES[at % 3], 0.6, { text: long(at) }));
  const { claims } = await report(rowsFile(rows), { out: path("large.html") });
  expect(claims).toHaveLength(1200);
  expect(statSync(path("large.html")).size).toBeLessThan(5e6);
  expect(readFileSync(path("large.html"), "utf8")).toMatch(/largest of 1,200 claims/);
});

test("mistakes are refused with their cause, and nothing is written or lost", async () => {
  const out = path("refused.html");
  const many = Array.from({ length: 10_001 }, (_, at) => ({ claim: `Claim ${at}`, stance: "none" }));
  await expect(report(rowsFile(many), { out })).rejects.toThrow(/10,000 claims at most/);
  await expect(report(file("posts.csv", "id,text\n1,Hello"), { out })).rejects.toThrow(
    /posts.csv: no row has a stance/,
  );
  await expect(report(rowsFile([row(1, "X", "none", 7)]), { out })).rejects.toThrow(/post 1 has the probability/);
  expect(existsSync(out)).toBe(false);
  const input = rowsFile(biased(3), "input.html");
  await expect(report(input, { out: input })).rejects.toThrow(/is an input too/);
  await expect(report(input, { out: path("report.pdf") })).rejects.toThrow(/end its name in .html/);
});
