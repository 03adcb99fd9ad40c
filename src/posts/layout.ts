import { listed, quoted } from "../base/wording.js";
import { candidates, plainName, ROLES, type Role, rankedColumns } from "./columns.js";
import { claimAmong, holdsLabels, holdsLists, type Rival, textAmong } from "./rivals.js";
import { BrokenRow, type Entry, type Source } from "./source.js";

/** Where each role's cell is in a row; -1 where there is none. */
export interface Layout extends Record<Role, number> {
  /** X's `text` beside `full_text`, which only long posts may have. */
  shortText: number;
  /** The user's other columns. */
  others: number[];
}

const LAYOUTS_KEPT = 256;
const ROWS_COMPARED = 100;
const CHARACTERS_COMPARED = 2000;

/** Finds the layouts of one file's rows. A table has one; JSON rows may differ in their keys. */
export class Layouts {
  private readonly source: Source;
  private readonly known = new Map<string, Layout>();
  private readonly filled = new Set<Role>();
  /** The names that won, by the names that were compared. Rows that differ in other keys get the same verdict. */
  private readonly verdicts = new Map<string, string[]>();
  private last?: { names: readonly string[]; layout: Layout };

  constructor(source: Source) {
    this.source = source;
    if (source.options.idColumnIsOptional) this.filled.add("id");
  }

  /** `batch` is the rows around it, which tell a row without text from a file without. */
  of(entry: Entry, batch: readonly Entry[]): Layout {
    const { names } = entry;
    if (this.last && sameNames(this.last.names, names)) return this.last.layout;
    const key = names.join("\0");
    const layout = this.known.get(key) ?? this.find(entry, batch);
    if (this.known.size < LAYOUTS_KEPT) this.known.set(key, layout);
    this.last = { names, layout };
    return layout;
  }

  /** Refuses a column that the user named and no row has had. */
  checkChosen(): void {
    const { chosen } = this.source.schema;
    const missing = ROLES.find((role) => chosen[role] !== undefined && !this.filled.has(role));
    if (!missing || !this.last) return;
    throw this.source.error(
      `there is no column ${quoted(chosen[missing])}. Give --${missing}-column one of ${listed(this.last.names)}.`,
    );
  }

  private find(entry: Entry, batch: readonly Entry[]): Layout {
    const { names, line } = entry;
    const { schema, options } = this.source;
    const unread: Role[] = options.ignoreLabels ? ["stance", "premise"] : [];
    const layout = {} as Layout;
    for (const role of ROLES) {
      const found =
        role === "text" || role === "claim" ? this.byContent(role, entry, batch) : candidates(names, role, schema);
      if (found.length > 0) this.filled.add(role);
      if (found.length > 1 && !unread.includes(role)) {
        const wayOut = schema.noun === "post" && role !== "claimId" ? `Choose with --${role}-column` : "Rename one";
        throw this.source.error(`${listed(found.map((at) => names[at]))} could each hold the ${role}. ${wayOut}.`);
      }
      layout[role] = unread.includes(role) ? -1 : (found[0] ?? -1);
    }
    if (layout.id < 0 && options.idColumnIsOptional) {
      const usual = candidates(names, "id", { ...schema, chosen: { ...schema.chosen, id: undefined } });
      if (usual.length === 1) layout.id = usual[0];
    }
    if (layout.text < 0 && schema.needsText) {
      const cause = `no text among the columns ${listed(names)}`;
      const othersHaveText = this.last || batch.some((other) => candidates(other.names, "text", schema).length > 0);
      throw othersHaveText ? new BrokenRow(`the row has ${cause}`) : this.noText(cause, layout, line);
    }
    const isFull = schema.chosen.text === undefined && plainName(names[layout.text] ?? "") === "fulltext";
    layout.shortText = isFull ? names.findIndex((name) => plainName(name) === "text") : -1;
    // The date is rewritten as ISO 8601, so its own column is kept too.
    const used = ROLES.filter((role) => role !== "date").map((role) => layout[role]);
    layout.others = names.flatMap((_, at) => (used.includes(at) ? [] : [at]));
    return layout;
  }

  private byContent(role: "text" | "claim", entry: Entry, batch: readonly Entry[]): number[] {
    const { schema } = this.source;
    const { names } = entry;
    const ranked = rankedColumns(names, role, schema);
    const best = ranked.find((tier) => tier.length > 0) ?? [];
    const isSettled = role === "text" && ranked[0].length === 1;
    if (schema.noun !== "post" || schema.literal || schema.chosen[role] !== undefined || isSettled || best.length === 0)
      return best;

    const columns = ranked.flatMap((tier, rank) => tier.map((at) => ({ name: names[at], rank })));
    const key = columns.map(({ name }) => name).join("\0");
    const winners = this.verdicts.get(key) ?? this.compare(role, withCells(columns, entry, batch), entry);
    if (this.verdicts.size < LAYOUTS_KEPT) this.verdicts.set(key, winners);
    return winners.map((name) => names.indexOf(name));
  }

  private compare(role: "text" | "claim", rivals: Rival[], { names, line }: Entry): string[] {
    const byId = this.source.options.claims !== undefined;
    const ours = /^id,(claim,)?text,/.test(names.slice(0, 4).join());
    const left = rivals.length === 1 ? rivals : role === "text" ? textAmong(rivals, ours) : claimAmong(rivals, byId);
    const [only] = left;
    // Labels and predictions can do without a text, so there a doubt is no reason to stop.
    if (role === "text" && !this.source.schema.needsText) {
      return [left.length === 1 && rivals[0].cells.some(Boolean) ? only.name : rivals[0].name];
    }
    if (left.length === 1 && (holdsLists(only) || (!byId && holdsLabels(only)))) {
      const cause = holdsLists(only) ? "lists" : `labels. If they are stances, give --stance-column ${only.name}`;
      throw this.source.error(
        `${quoted(only.name)} holds no ${role}s but ${cause}. Name the ${role}'s column with --${role}-column.`,
        line,
      );
    }
    return left.map(({ name }) => name);
  }

  private noText(cause: string, layout: Layout, line: number): Error {
    const { schema } = this.source;
    if (schema.noun !== "post") return this.source.error(`${cause}. Call one column "${schema.noun}".`, line);
    const join = layout.id >= 0 && layout.stance >= 0 ? ", or give a file of ids and texts with --texts FILE" : "";
    return this.source.error(`it holds no posts: ${cause}. Name the column with --text-column${join}.`, line);
  }
}

/** The columns with their cells in the first rows that have them all, from this one on. */
function withCells(columns: readonly Omit<Rival, "cells">[], entry: Entry, batch: readonly Entry[]): Rival[] {
  const start = batch.indexOf(entry);
  const rows = batch
    .slice(start, start + ROWS_COMPARED)
    .filter((row) => columns.every(({ name }) => row.names.includes(name)));
  const shown = (cell: unknown): string => {
    const text = (typeof cell === "object" && cell !== null ? JSON.stringify(cell) : String(cell ?? "")).trim();
    // The end is kept too, as it shows a list or a cut.
    return text.length > CHARACTERS_COMPARED ? `${text.slice(0, CHARACTERS_COMPARED)} ${text.slice(-4)}` : text;
  };
  return columns.map((column) => ({
    ...column,
    cells: rows.map((row) => shown(row.cells[row.names.indexOf(column.name)])),
  }));
}

function sameNames(a: readonly string[], b: readonly string[]): boolean {
  return a === b || (a.length === b.length && a.every((name, at) => name === b[at]));
}

export function isBlank(cell: unknown): boolean {
  return cell === undefined || cell === null || (typeof cell === "string" && cell.trim() === "");
}

/** A cell that has to be text. A spreadsheet or a JSON writer may have made a number of it. */
export function textOf(cell: unknown, role: Role): string {
  if (typeof cell === "string") return cell;
  if (cell === undefined || cell === null) return "";
  if (typeof cell === "object") throw new BrokenRow(`the ${role} is not text but ${quoted(cell)}`);
  return String(cell);
}
