import { mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { report } from "../../src/report/index.js";
import { file, path } from "../posts/support.js";
import { row, rowsFile } from "./support.js";

const predictions = rowsFile([
  row(1, "Garlic cures colds", "accept", 0.8, { input_stance: "accept" }),
  row(2, "Garlic cures colds", "reject", 0.8, { input_stance: "accept" }),
  row(3, "Onions cure flu", "accept", 0.8, { input_stance: "accept" }),
  row(4, "Masks harm lungs", "reject"),
]);

test("a table groups claims; one with two concerns counts once in their theme", async () => {
  const warnings: string[] = [];
  const taxonomy = file(
    "themes.csv",
    "Our themes\nTheme;Concern;Claim\nCures;Food;garlic cures COLDS\nCures;Colds;Garlic cures colds\ncures;Food;Onions cure flu",
  );
  const { themes, concerns } = await report(predictions, { taxonomy, onWarning: (text) => warnings.push(text) });
  expect(themes).toMatchObject([
    { theme: "Cures", posts: 3, accept: { count: 2 }, scores: { acceptF1: 0.8, rejectF1: 0 } },
    { theme: "Not in the taxonomy", posts: 1 },
  ]);
  expect(concerns.map(({ concern, posts }) => [concern, posts])).toEqual([
    ["Food", 3],
    ["Colds", 2],
  ]);
  expect(warnings.join()).toMatch(/lacks 1 claim, such as "Masks harm lungs"/);
});

test("files in CoVaxLies' shape place claims by text or by id", async () => {
  const files = {
    "misinfo.json":
      '{\n"F1": {"text": "Garlic cures colds"}, "F2": {"text": "Onions cure flu"}, "F3": {"text": "Masks harm lungs"}}',
    "mists.csv":
      "\uFEFFf_id,text,q_id,m_id,short_text\nF1,Garlic is a cure,Q1,1,Garlic\nF2,Onions cure flu,Q1,2,\nF3,Masks harm lungs,,3,\n,,,,",
    "mist-concerns.csv":
      '\uFEFFm_id,text,theme,concern\n2,Vegetables as cures,1,"2,5"\n1,Garlic is a cure,1,"2,5"\n3,Breathing,2,1',
    "mist-themes.csv": "\uFEFFtheme_id,text\n1,Alternatives\n2,Harms",
  };
  mkdirSync(path("set", "taxonomy"), { recursive: true });
  for (const [name, content] of Object.entries(files)) writeFileSync(path("set", "taxonomy", name), content);
  const expected = [
    { theme: "Alternatives", concern: "Vegetables as cures", posts: 3 },
    { theme: "Harms", concern: "Breathing", posts: 1 },
  ];
  for (const taxonomy of [path("set"), path("set", "taxonomy"), path("set", "taxonomy", "mists.csv")])
    expect((await report(predictions, { taxonomy })).concerns).toMatchObject(expected);
  const byId = rowsFile([
    { id: "1", misinfo: { F1: "Accept", F2: "Reject" } },
    { id: "2", misinfo: { F1: "Not Relevant", F3: "Reject" } },
  ]);
  expect((await report(byId, { taxonomy: path("set") })).concerns).toMatchObject(expected);
});

test.each([
  ["claim,concern\nGarlic cures colds,Food", /line 2: there is no column "theme"/],
  ["claim,theme\nGarlic cures colds,Cures\nOnions cure flu,", /line 3: the theme is empty/],
  ["claim,theme\nThe moon is hollow,Space", /that is all of them/],
  ["claim,theme\n", /holds no rows/],
])("a taxonomy that cannot serve is refused: %j", async (content, message) => {
  await expect(report(predictions, { taxonomy: file("themes.csv", content) })).rejects.toThrow(message);
});
