import { listed, quoted } from "../../base/wording.js";
import type { Entry, Source } from "../source.js";
import { type Bytes, wholeFile } from "./bytes.js";
import { findHeader, noHeader, Table } from "./table.js";
import { readSheets } from "./workbook.js";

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
