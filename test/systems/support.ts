import { writeFile } from "node:fs/promises";
import { expect } from "vitest";
import type { Prediction } from "../../src/index.js";
import { largestGap } from "../encoder/support.js";

export function expectSameVerdicts(found: Prediction[], expected: Prediction[]): void {
  const numbers = (rows: Prediction[]): number[] => rows.flatMap(({ probabilities }) => Object.values(probabilities));
  expect(found.map(({ stance }) => stance)).toEqual(expected.map(({ stance }) => stance));
  expect(largestGap(numbers(found), numbers(expected))).toBeLessThan(1e-4);
}

const TAGS = ["nsubj", "obj", "amod", "det", "advmod"];

/** Writes made-up parses, in which each word hangs on the one `reach` before it. */
export async function writeParses(
  path: string,
  posts: readonly { id: string; text: string }[],
  reach = 1,
): Promise<string> {
  const documents = posts.map(({ id, text }) => {
    const words = (text.match(/\w+|\S/gu) ?? []).map((form, at) => {
      const [head, tag] = [Math.max(0, at + 1 - reach), TAGS[(form.length * reach) % TAGS.length]];
      return [at + 1, form, "_", "_", "_", "_", head, head === 0 ? "root" : tag, "_", "_"].join("\t");
    });
    return `# newdoc id = ${id}\n${words.join("\n")}\n\n`;
  });
  await writeFile(path, documents.join(""));
  return path;
}

export async function writeLexicon(
  path: string,
  lexicon: object = { safe: ["trust"], school: ["trust"], the: ["joy"], a: ["joy"] },
): Promise<string> {
  await writeFile(path, JSON.stringify(lexicon));
  return path;
}
