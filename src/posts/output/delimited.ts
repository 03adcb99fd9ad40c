import Papa from "papaparse";
import { guardFormula } from "../formula.js";
import { type Cell, toGrid } from "./grid.js";
import type { Batches } from "./write.js";

const NEGATIVE_NUMBER = /^-\d+([.,]\d+)?$/;

/** CSV or TSV. The byte-order mark makes Excel read it as UTF-8. */
export async function* encodeDelimited(batches: Batches, delimiter: string): AsyncGenerator<string> {
  let textAt: number | undefined;
  const guarded = (cell: Cell, at: number): Cell =>
    typeof cell !== "string" || (at > (textAt ?? 0) && NEGATIVE_NUMBER.test(cell)) ? cell : guardFormula(cell);
  yield "\uFEFF";
  for await (const rows of toGrid(batches)) {
    textAt ??= rows[0].indexOf("text");
    yield `${Papa.unparse(
      rows.map((cells) => cells.map(guarded)),
      { delimiter, newline: "\n" },
    )}\n`;
  }
}
