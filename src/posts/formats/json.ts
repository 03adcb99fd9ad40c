import { addEntries, rowsOf } from "../exports/index.js";
import { LIMITS, TOO_DEEP } from "../limits.js";
import { BrokenRow, type Entry, type Source } from "../source.js";
import { jsonTexts } from "./json-values.js";
import type { Text } from "./text.js";

/** JSON and JSON Lines, whatever the file is called. */
export async function* readJson(text: Text, source: Source): AsyncGenerator<Entry[]> {
  let lossless: typeof import("lossless-json") | undefined;
  for await (const values of jsonTexts(text, source)) {
    const entries: Entry[] = [];
    for (const { line, text } of values) {
      try {
        const exported = rowsOf(parsed(text, JSON.parse), source);
        let { rows } = exported;
        // JSON.parse is several times faster, so the exact parser runs only where a row has lost digits.
        if (rows.filter((row) => hasRoundedNumber(row, 1)).length > 0) {
          lossless ??= await import("lossless-json");
          const { parse } = lossless;
          rows = rowsOf(
            parsed(text, (json) => parse(json, null, exactNumber)),
            source,
          ).rows;
        }
        addEntries(entries, { ...exported, rows }, line, source);
      } catch (error) {
        source.recover(error, line);
      }
    }
    yield entries;
  }
}

function parsed(text: string, parse: (text: string) => unknown): unknown {
  try {
    return parse(text);
  } catch (error) {
    throw new BrokenRow(`it is not valid JSON (${(error as Error).message.replace(/\p{Cc}+/gu, " ")})`);
  }
}

function isRounded(value: number): boolean {
  return Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

export function exactNumber(digits: string): number | string {
  return isRounded(Number(digits)) ? digits : Number(digits);
}

/** Visits every value, and so also refuses what is too deep to be written out again. */
export function hasRoundedNumber(value: unknown, depth: number): boolean {
  if (typeof value === "number") return isRounded(value);
  if (typeof value !== "object" || value === null) return false;
  if (depth > LIMITS.jsonDepth) throw new BrokenRow(TOO_DEEP);
  let found = false;
  for (const item of Object.values(value)) found = hasRoundedNumber(item, depth + 1) || found;
  return found;
}
