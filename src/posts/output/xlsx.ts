import writeWorkbook from "write-excel-file/node";
import { InputError } from "../../base/errors.js";
import { figure, quoted } from "../../base/wording.js";
import type { Batches } from "../types.js";
import { type Cell, toGrid } from "./grid.js";

const MOST_ROWS = 1_048_576;
const MOST_COLUMNS = 16_384;
const LONGEST_CELL = 32_767;

/** What XML cannot hold or would change, which the library would drop, and an underscore that looks like an escape. */
const UNSAFE = /(?![\t\n])[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}\uFFFD]|_(?=x[\da-fA-F]{4})/gu;

/** ECMA-376's escape, `_xHHHH_`, for each UTF-16 unit. */
function escaped(cell: Cell): Cell {
  if (typeof cell !== "string") return cell;
  const unit = (character: string): string =>
    `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`;
  return cell.replace(UNSAFE, (character) => character.split("").map(unit).join(""));
}

/** A workbook of one sheet. Text is stored as text, so no post is a formula and no id is rounded. */
export async function* encodeXlsx(batches: Batches): AsyncGenerator<Uint8Array> {
  const sheet: Cell[][] = [];
  for await (const rows of toGrid(batches)) {
    for (const cells of rows) {
      if (cells.length > MOST_COLUMNS) throw beyondExcel(`There are over ${figure(MOST_COLUMNS)} columns`);
      if (cells.some((cell) => typeof cell === "string" && cell.length > LONGEST_CELL)) {
        throw beyondExcel(
          `The row with the id ${quoted(cells[0])} has a cell of over ${figure(LONGEST_CELL)} characters`,
        );
      }
      if (sheet.push(cells.map(escaped)) > MOST_ROWS) throw beyondExcel(`There are over ${figure(MOST_ROWS)} rows`);
    }
  }
  yield await writeWorkbook(sheet, { sheet: "posts", stickyRowsCount: 1 }).toBuffer();
}

function beyondExcel(cause: string): InputError {
  return new InputError(`${cause}, which is more than .xlsx holds. Write .csv or .jsonl instead.`);
}
