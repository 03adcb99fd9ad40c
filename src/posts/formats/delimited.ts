import Papa from "papaparse";
import { unguardFormula } from "../formula.js";
import type { Entry, Source } from "../source.js";
import { RowSplitter } from "./row-splitter.js";
import { findHeader, HEADER_SEARCH_ROWS, type Header, noHeader, Table } from "./table.js";
import type { Text } from "./text.js";

const DELIMITERS = ["\t", ",", ";", "|"];
/** Stands in where a table has one column, so that its commas are text. */
const NO_DELIMITER = "\uFFFF";
/** A quote in the middle of a tab-separated cell, which a writer that quotes would have doubled. */
const BARE_QUOTE = /[^\t\r\n"\\]"[^\t\r\n"]/;

export interface Dialect {
  delimiter: string;
  /** The first rows, split at the delimiter. */
  rows: string[][];
  header?: Header;
}

/** The delimiter that shows the best header or, where none does, the widest table. */
export function findDialect({ head, newline }: Text, source: Source): Dialect {
  const given = source.options.delimiter;
  if (given !== undefined && !/^[^"\r\n\uFEFF]+$/.test(given)) {
    throw source.error("--delimiter cannot be empty, a quote or a line break. Give a character such as ;");
  }
  const dialects = (given ? [given] : [NO_DELIMITER, ...DELIMITERS]).map((delimiter): Dialect => {
    const rows = Papa.parse<string[]>(head, { delimiter, newline, preview: HEADER_SEARCH_ROWS }).data;
    return { delimiter, rows, header: findHeader(rows, source) };
  });
  const width = ({ rows, header }: Dialect): number => header?.names.length ?? rows[0]?.length ?? 0;
  return dialects.sort((a, b) => (b.header?.score ?? -1) - (a.header?.score ?? -1) || width(b) - width(a))[0];
}

/** CSV and TSV, with any delimiter. */
export async function* readDelimited(text: Text, dialect: Dialect, source: Source): AsyncGenerator<Entry[]> {
  if (!dialect.header) throw noHeader(dialect.rows, source);
  const table = new Table(dialect.header, source);
  // Our own tables begin so. In anyone else's, an apostrophe is the post's.
  const guarded = text.byteOrderMark && dialect.header.names[0] === "id";
  const { delimiter } = dialect;
  const bare = delimiter === "\t" && !text.head.startsWith('"') && BARE_QUOTE.test(text.head);
  const quoting = bare ? "none" : guarded ? "sure" : "unknown";
  const entries: Entry[] = [];
  const splitter = new RowSplitter({ delimiter, newline: text.newline, quoting }, table, source, (cells, line) => {
    const entry = table.entry(guarded ? cells.map(unguardFormula) : cells, line);
    if (entry) entries.push(entry);
  });
  for await (const chunk of text.chunks) {
    splitter.take(chunk);
    yield entries.splice(0);
  }
  splitter.finish();
  yield entries;
}
