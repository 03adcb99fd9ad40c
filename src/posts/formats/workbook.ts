import { unzipSync, zipSync } from "fflate";
import readWorkbook from "read-excel-file/node";
import { InputError } from "../../base/errors.js";
import { figure } from "../../base/wording.js";
import { isBomb, LIMITS } from "../limits.js";
import type { Source } from "../source.js";
import { tooLargeToHold } from "./bytes.js";

export interface Sheet {
  name: string;
  rows: unknown[][];
}

const FILLED_CELL = /<(?:\w+:)?c [^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!\/)>/g;

export async function readSheets(file: Buffer, source: Source): Promise<Sheet[]> {
  try {
    const sheets = await readWorkbook(withinLimits(file, source), { trim: false, parseNumber });
    return sheets.map(({ sheet, data }) => ({ name: sheet, rows: data.map((row) => row.map(cellOf)) }));
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw source.error(
      `it is not a workbook that can be read (${(error as Error).message}). Save it as .xlsx or CSV, or unpack it if it is a zip.`,
    );
  }
}

/** The library has no limits of its own, so it gets the workbook's parts only once they are unpacked and measured. */
function withinLimits(file: Buffer, source: Source): Buffer {
  let unpacked = 0;
  const parts = unzipSync(file, {
    filter: ({ name, originalSize }) => {
      if (!/\.(xml|rels)$/.test(name)) return false;
      unpacked += originalSize;
      if (unpacked > LIMITS.heldBytes || isBomb(file.length, unpacked)) throw tooLargeToHold(source);
      return true;
    },
  });
  const cells = Object.values(parts).reduce((sum, part) => sum + cellsSpanned(part), 0);
  if (cells > LIMITS.cells) {
    throw source.error(`its sheets span over ${figure(LIMITS.cells)} cells. Clear any stray ones, or save it as CSV.`);
  }
  return Buffer.from(zipSync(parts, { level: 0 }).buffer);
}

/** The library fills in the whole rectangle up to a sheet's farthest value. */
function cellsSpanned(part: Uint8Array): number {
  let rows = 0;
  let columns = 0;
  for (const [, letters, row] of Buffer.from(part.buffer, part.byteOffset, part.length)
    .toString("latin1")
    .matchAll(FILLED_CELL)) {
    let column = 0;
    for (const letter of letters) column = 26 * column + letter.charCodeAt(0) - 64;
    rows = Math.max(rows, Number(row));
    columns = Math.max(columns, column);
  }
  return rows * columns;
}

/** An id too long for a double keeps the digits that the file has. */
function parseNumber(digits: string): number | string {
  return Math.abs(Number(digits)) > Number.MAX_SAFE_INTEGER ? digits : Number(digits);
}

/** A spreadsheet's dates have no zone. */
function cellOf(cell: unknown): unknown {
  // A time is stored as a fraction of a day, which falls a hair short of the second.
  if (cell instanceof Date)
    return new Date(Math.round(cell.getTime() / 1000) * 1000).toJSON()?.replace(/(T00:00:00)?\.\d+Z$/, "") ?? "";
  return cell ?? "";
}
