import { expect, test } from "vitest";
import { asStatement } from "../../src/language/claims.js";

test.each([
  "Atheism",
  "face masks",
  "stay at home orders",
  "masks in schools",
  "Legalization of Abortion",
  "Boris Johnson",
  "mandated masks",
  "virus testing",
  "high speed rail",
  "children's vaccines",
])("the topic %s is read as support for it", (claim) => {
  expect(asStatement(claim)).toBe(`I support ${claim}.`);
});

test.each([
  "the vaccine alters DNA",
  "Vaccines cause autism",
  "Masks work",
  "5G spreads covid",
  "covid isn’t real",
  "Tea is best",
  "Russia hacked the election",
  "5G kills.",
  "The city needs more bike lanes",
])("the sentence %s is read as it stands", (claim) => {
  expect(asStatement(claim)).toBe(claim);
});
