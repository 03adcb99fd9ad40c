import Papa from "papaparse";
import { guardFormula } from "../formula.js";
import type { Batches } from "../types.js";
import { type Cell, toGrid } from "./grid.js";

const NEGATIVE_NUMBER = /^-\d+([.,]\d+)?$/;

/** Makes Excel read a table as UTF-8. */
export const BYTE_ORDER_MARK = "\uFEFF";

/** Rows as lines in which no spreadsheet finds a formula. Past the column `textAt`, "-1" is taken for a number. */
export function delimitedLines(rows: readonly (readonly Cell[])[], delimiter = ",", textAt = Infinity): string {
  const guarded = (cell: Cell, at: number): Cell =>
    typeof cell !== "string" || (at > textAt && NEGATIVE_NUMBER.test(cell)) ? cell : guardFormula(cell);
  const cells = rows.map((row) => row.map(guarded));
  return `${Papa.unparse(cells, { delimiter, newline: "\n" })}\n`;
}

/** CSV or TSV. */
export async function* encodeDelimited(batches: Batches, delimiter: string): AsyncGenerator<string> {
  let textAt: number | undefined;
  yield BYTE_ORDER_MARK;
  for await (const rows of toGrid(batches)) {
    textAt ??= rows[0].indexOf("text");
    yield delimitedLines(rows, delimiter, textAt);
  }
}
