import Papa from "papaparse";
import { spellsStance } from "../labels.js";
import { LIMITS } from "../limits.js";
import type { Source } from "../source.js";
import { countOf } from "./count.js";
import type { Table } from "./table.js";
import { type Text, tooLong } from "./text.js";

export interface Syntax {
  delimiter: string;
  newline: Text["newline"];
  /** Whether the file's writer puts cells in quotes where they need it. */
  quoting: "sure" | "unknown" | "none";
}

const RETURN_AT_END = /\r\r?$/;

/** Whether two lines are rows of one table: in some column both have an id, a stance, or the same words. */
function areAlike(lines: readonly string[]): boolean {
  const [first, second] = lines.map((line) => line.split("\t").map((cell) => cell.trim()));
  const isId = (cell: string): boolean => /^[^\s"]+$/.test(cell) && /\d/.test(cell);
  return first.some(
    (cell, at) => (cell !== "" && cell === second[at]) || [isId, spellsStance].some((is) => is(cell) && is(second[at])),
  );
}

/**
 * Papa Parse splits the rows. But many tables are written with no quoting at all, and there a post that begins with a
 * quote would swallow the rows after it. Such a row is taken as its line stands, and parsing starts again below it.
 */
export class RowSplitter {
  private readonly delimiter: string;
  private readonly newline: Text["newline"];
  private readonly quoting: Syntax["quoting"];
  private readonly table: Table;
  private readonly source: Source;
  private readonly onRow: (cells: string[], line: number) => void;
  private text = "";
  private start = 0;
  private line = 1;
  /** An unfinished row is tried again only when its text has doubled, which keeps the work linear. */
  private retryAt = 0;

  constructor(syntax: Syntax, table: Table, source: Source, onRow: RowSplitter["onRow"]) {
    this.delimiter = syntax.delimiter;
    this.newline = syntax.newline;
    this.quoting = syntax.quoting;
    this.table = table;
    this.source = source;
    this.onRow = onRow;
  }

  take(chunk: string): void {
    this.text += chunk;
    if (this.text.length < this.retryAt) return;
    this.split(this.text.lastIndexOf(this.newline) + 1, false);
    if (this.text.length > LIMITS.row) {
      throw tooLong(this.source, this.line, LIMITS.row, "Shorten it, or close the quote that it opens");
    }
    this.retryAt = Math.min(2 * this.text.length, LIMITS.row);
  }

  finish(): void {
    this.text += this.newline;
    this.split(this.text.length, true);
  }

  /** Gives the rows that are whole before `end`, and keeps the rest of the text. */
  private split(end: number, last: boolean): void {
    // After a stray quote the parser gets one line, then twice as much each time, so that it never rereads much.
    for (let reach = end; this.start < end; ) {
      const until = this.start + reach < end ? this.lineEnd(this.start + reach) : end;
      const outcome = this.parse(until);
      if (outcome === "open" && until === end && !last) break;
      if (outcome === "done" || (outcome === "open" && until < end)) reach = 2 * reach + 256;
      else {
        this.takeLineAsItStands();
        reach = 0;
      }
    }
    this.text = this.text.slice(this.start);
    this.start = 0;
  }

  /** Gives rows up to `until`, or up to one whose quote is still open there, or is a stray. */
  private parse(until: number): "done" | "open" | "stray" {
    const { text, delimiter, newline } = this;
    // Papa Parse would drop a mark here too, but count its places from after it.
    if (text[this.start] === "\uFEFF") this.start++;
    const base = this.start;
    let open = false;
    Papa.parse<string[]>(text.slice(base, until), {
      delimiter,
      newline,
      step: ({ data: cells, errors, meta }, parser) => {
        const end = base + meta.cursor;
        if (end === this.start) return;
        if (this.quotesAreText(end)) return parser.abort();
        open = errors.length === 1 && errors[0].code === "MissingQuotes";
        if (errors.length > 0) return parser.abort();
        const final = cells[cells.length - 1];
        if (final.endsWith("\r") && text.endsWith(final, end - 1)) {
          cells[cells.length - 1] = final.slice(0, final.endsWith("\r\r") ? -2 : -1);
        }
        this.onRow(cells, this.line);
        this.moveTo(end);
      },
    });
    return this.start === until ? "done" : open ? "open" : "stray";
  }

  /** Whether the row up to `end` was read as quoted, though its quotes are the post's own. */
  private quotesAreText(end: number): boolean {
    if (this.quoting === "sure") return false;
    const row = this.text.slice(this.start, end - 1);
    const isRow = (line: string): boolean => countOf(this.delimiter, line) + 1 === this.table.width;
    if (!row.includes(this.newline)) return this.quoting === "none" && /(^|\t)"/.test(row) && isRow(row);
    if (this.table.width === 1 || !row.split(this.newline, 2).every(isRow)) return false;
    if (this.delimiter === "\t" && (this.quoting === "none" || areAlike(row.split(this.newline, 2)))) return true;
    // Posts may hold the delimiter, so the standard decides, and the user hears of the doubt.
    if (countOf('"', row) === 2 && !row.includes(`${this.delimiter} `) && row.split(this.newline).every(isRow)) {
      this.source.note(
        "run-on",
        this.line,
        () => "a quoted cell takes in lines that look like rows. Check its quotes.",
      );
    }
    return false;
  }

  private takeLineAsItStands(): void {
    const end = this.lineEnd(this.start);
    const line = this.text.slice(this.start, end - 1).replace(RETURN_AT_END, "");
    const cells = line.split(this.delimiter);
    const usual = this.delimiter === "\t" && !line.startsWith('"');
    if (!usual && this.table.started && (!this.table.fits(cells) || cells.some((cell) => /^".*"$/s.test(cell)))) {
      this.source.broken('a quote is not closed, or one inside a quoted cell is not written twice, as ""', this.line);
    } else {
      if (!usual)
        this.source.note("quote", this.line, () => "a quote does not enclose its cell, so it is kept as text.");
      this.onRow(cells, this.line);
    }
    this.moveTo(end);
  }

  private lineEnd(from: number): number {
    return this.text.indexOf(this.newline, from) + 1;
  }

  private moveTo(end: number): void {
    this.line += countOf(this.newline, this.text, this.start, end);
    this.start = end;
  }
}
