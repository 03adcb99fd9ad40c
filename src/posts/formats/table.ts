import { counted, listed, quoted } from "../../base/wording.js";
import { rolesFilled } from "../columns.js";
import { isBlank } from "../layout.js";
import type { Entry, Source } from "../source.js";

/** How far down the header may stand. */
export const HEADER_SEARCH_ROWS = 50;

export interface Header {
  /** Its place among the rows; -1 where the user gave the names. */
  index: number;
  names: string[];
  /** How many known columns it names. */
  score: number;
}

const nameOf = (cell: unknown): string => String(cell ?? "").trim();
const filled = (cells: readonly unknown[]): number => cells.filter((cell) => !isBlank(cell)).length;

/** The row that names the most known columns. A title may stand above it. */
export function findHeader(rows: readonly (readonly unknown[])[], source: Source): Header | undefined {
  const given = source.options.header;
  if (given)
    return { index: -1, names: given.map(nameOf), score: Number(rows.some((row) => row.length === given.length)) };
  let best: Header | undefined;
  rows.slice(0, HEADER_SEARCH_ROWS).forEach((row, index) => {
    const names = row.map(nameOf);
    const score = rolesFilled(
      names.map((name) => (name.length > 200 ? "" : name)),
      source.schema,
    );
    // One known word may be chance, as "comment" is a label too. Then nothing in or above the row may look like data.
    const doubtful =
      score === 1 &&
      !source.schema.chosen.text &&
      (names.some((name) => /^\d+$|(\S+ ){6}/.test(name.slice(0, 200))) ||
        (row.length > 1 && rows.slice(0, index).some((above) => filled(above) > 1 && filled(above) >= filled(row))));
    if (score > (best?.score ?? 0) && !doubtful) best = { index, names, score };
  });
  return best;
}

export function noHeader(rows: readonly (readonly unknown[])[], source: Source): Error {
  const widest = rows.slice(0, HEADER_SEARCH_ROWS).reduce((a, b) => (filled(b) > filled(a) ? b : a), []);
  const cause = `no row names a column of ${source.schema.noun}s; the table begins ${listed(widest)}.`;
  if (source.schema.noun !== "post")
    return source.error(`${cause} Give it a header with "${source.schema.noun}" in it.`);
  return source.error(
    `${cause} If that is the header, choose from it with --text-column. If there is none, give one, as in ` +
      "--header id,text,stance. For a post on each line, give --format txt.",
  );
}

/** Takes a table's rows in order, from the top, and gives those under the header as entries. */
export class Table {
  readonly width: number;
  private readonly header: Header;
  private readonly source: Source;
  /** The columns up to the last that has a name. */
  private readonly named: number;
  private readonly names: string[];
  private readonly nameless: number[];
  private index = -1;

  constructor(header: Header, source: Source) {
    this.header = header;
    this.source = source;
    this.width = header.names.length;
    this.named = header.names.findLastIndex((name) => name !== "") + 1;
    this.nameless = header.names.flatMap((name, at) => (name === "" ? [at] : []));
    const seen = new Set<string>();
    this.names = header.names.map((name, at) => {
      // A repeated name keeps its spelling but for a mark, so that a second "text" is still seen as a rival.
      const free =
        [name, `${name}_`].find((spelling) => name && !seen.has(spelling)) ?? `${name || "column"}_${at + 1}`;
      seen.add(free);
      return free;
    });
  }

  /** Whether the header has gone by. */
  get started(): boolean {
    return this.index >= this.header.index;
  }

  /** Whether a row has a cell for each named column, and nothing past the header's end. */
  fits(cells: readonly unknown[]): boolean {
    return cells.length === this.width || (cells.length >= this.named && cells.slice(this.width).every(isBlank));
  }

  entry(cells: readonly unknown[], line: number): Entry | undefined {
    if (++this.index === this.header.index || cells.every(isBlank)) return undefined;
    if (this.index < this.header.index) {
      const title = quoted(cells.find((cell) => !isBlank(cell)));
      this.source.note("title", line, () => `${title} stands above the header, and is taken for a title.`);
    } else if (!this.fits(cells)) {
      this.source.broken(`the row has ${counted(cells.length, "cell")} where the header has ${this.width}`, line);
    } else if (this.repeatsHeader(cells)) {
      this.source.note("header", line, () => "the row repeats the header, and is left out.");
    } else if (this.nameless.length === 0) {
      return { line, names: this.names, cells };
    } else {
      // An empty column without a name is no column at all.
      const kept = (_: unknown, at: number): boolean => this.header.names[at] !== "" || !isBlank(cells[at]);
      return { line, names: this.names.filter(kept), cells: cells.filter(kept) };
    }
    return undefined;
  }

  private repeatsHeader(cells: readonly unknown[]): boolean {
    return this.named > 1 && this.header.names.every((name, at) => name === nameOf(cells[at]));
  }
}
