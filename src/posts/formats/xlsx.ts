import { unzipSync } from "fflate";
import readWorkbook from "read-excel-file/node";
import { isBlank } from "../layout.js";
import { isBomb, LIMITS } from "../limits.js";
import type { Entry, Source } from "../source.js";
import { listed, quoted } from "../wording.js";
import { type Bytes, tooLargeToHold, wholeFile } from "./bytes.js";
import { findHeader, noHeader, Table } from "./table.js";

const BATCH_ROWS = 1000;

/** The worksheet that the user names, or the first that has a header. */
export async function* readXlsx(bytes: Bytes, source: Source): AsyncGenerator<Entry[]> {
  source.unit = "row";
  const all = await readSheets(await wholeFile(bytes, source), source);
  const wanted = source.options.sheet;
  const sheets = all.filter(({ name }) => wanted === undefined || name.toLowerCase() === wanted.toLowerCase());
  if (sheets.length === 0) {
    throw source.error(
      `no sheet is called ${quoted(wanted)}. Give --sheet one of ${listed(all.map(({ name }) => name))}.`,
    );
  }
  const [first, ...others] = sheets
    .flatMap((sheet) => {
      const header = findHeader(sheet.rows, source);
      return header ? [{ ...sheet, header }] : [];
    })
    .sort((a, b) => b.header.score - a.header.score);
  if (!first) throw noHeader(sheets[0].rows, source);
  if (others.length > 0) {
    const names = listed(others.map(({ name }) => name));
    source.warn(`only the sheet ${quoted(first.name)} is read, not ${names}. Choose another with --sheet.`);
  }

  const table = new Table(first.header, source);
  for (let start = 0; start < first.rows.length; start += BATCH_ROWS) {
    yield first.rows.slice(start, start + BATCH_ROWS).flatMap((cells, at) => table.entry(cells, start + at + 1) ?? []);
  }
}

async function readSheets(file: Buffer, source: Source): Promise<{ name: string; rows: unknown[][] }[]> {
  const unreadable = (error: unknown): never => {
    throw source.error(`it is not a workbook that can be read (${(error as Error).message}). Save it as .xlsx or CSV.`);
  };
  let unpacked = 0;
  try {
    unzipSync(file, {
      filter: ({ originalSize }) => {
        unpacked += originalSize;
        return false;
      },
    });
  } catch (error) {
    unreadable(error);
  }
  if (unpacked > LIMITS.heldBytes || isBomb(file.length, unpacked)) throw tooLargeToHold(source);
  const sheets = await readWorkbook(file, { trim: false, parseNumber }).catch(unreadable);
  return sheets.map(({ sheet, data }) => ({ name: sheet, rows: data.map((row) => row.map(cellOf)) }));
}

/** An id too long for a double keeps the digits that the file has. */
function parseNumber(digits: string): number | string {
  return Math.abs(Number(digits)) > Number.MAX_SAFE_INTEGER ? digits : Number(digits);
}

/** A spreadsheet's dates have no zone. */
function cellOf(cell: unknown): unknown {
  if (cell instanceof Date) return cell.toJSON()?.replace(/(T00:00:00)?\.\d+Z$/, "") ?? "";
  return isBlank(cell) ? (cell ?? "") : cell;
}
