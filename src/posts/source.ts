import { InputError } from "../base/errors.js";
import { counted, figure } from "../base/wording.js";
import type { Schema } from "./columns.js";
import type { OwnReadOptions } from "./types.js";

/** A row as a format gives it, before its columns mean anything. Rows of one table share their `names`. */
export interface Entry {
  line: number;
  names: readonly string[];
  cells: readonly unknown[];
}

/** Why one row cannot be read. The rows after it still can. */
export class BrokenRow extends Error {}

const SKIPS_LISTED = 20;

/** A file that is being read: what is looked for in it, and the one place that words its errors and warnings. */
export class Source {
  readonly path: string;
  readonly name: string;
  readonly schema: Schema;
  readonly options: OwnReadOptions;
  /** The columns that the user named by a path into nested fields. */
  readonly paths: string[];
  /** What the file's places are called. */
  unit: "line" | "row" = "line";
  /** In a labelling tool's export, the question whose answers have shown it to ask for the stance. */
  stanceQuestion?: string;
  private skipped = 0;
  private readonly notes = new Map<string, { line: number; message: string; count: number }>();

  constructor(path: string, schema: Schema, options: OwnReadOptions) {
    this.path = path;
    this.name = path === "-" ? "standard input" : path;
    this.schema = schema;
    this.options = options;
    this.paths = Object.values(schema.chosen).filter((name) => /[.[]/.test(name ?? ""));
  }

  error(message: string, line?: number): InputError {
    return new InputError(`${this.place(line)}: ${message}`);
  }

  warn(message: string, line?: number): void {
    this.options.onWarning?.(`${this.place(line)}: ${message}`);
  }

  /** Stops at a broken row, or skips it if the user chose so. */
  broken(cause: string, line: number): void {
    if (!this.options.skipBroken)
      throw this.error(`${cause}. Mend it, or give --skip-broken to go on without it.`, line);
    if (++this.skipped <= SKIPS_LISTED) this.warn(`${cause}. Skipped.`, line);
  }

  /** `broken`, for a caught `BrokenRow`. Any other error goes on its way. */
  recover(error: unknown, line: number): void {
    if (!(error instanceof BrokenRow)) throw error;
    this.broken(error.message, line);
  }

  /** A warning that many rows may earn. `finish` gives it once, with its first place and a count. */
  note(kind: string, line: number, message: () => string): void {
    const note = this.notes.get(kind);
    if (note) note.count++;
    else this.notes.set(kind, { line, message: message(), count: 1 });
  }

  finish(): void {
    for (const { line, message, count } of this.notes.values()) {
      const more = count > 1 ? ` and ${figure(count - 1)} more` : "";
      this.options.onWarning?.(`${this.place(line)}${more}: ${message}`);
    }
    if (this.skipped > 1) this.warn(`skipped ${counted(this.skipped, "broken row")} in all.`);
  }

  private place(line?: number): string {
    return line === undefined ? this.name : `${this.name}, ${this.unit} ${line}`;
  }
}
