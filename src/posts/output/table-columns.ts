// Which columns a table of rows has. Keys that differ from row to row would give each row columns of its own, and the
// table would grow with the square of the rows. So where they are many and mostly empty, they share one cell as JSON.
import { total } from "../../base/lists.js";
import { isRecord } from "../exports/platform.js";
import { setColumn } from "../rows.js";
import type { Row } from "../types.js";

export type Cell = string | number | boolean | null;

/** These columns come first, whichever row first has them. */
const LEADING = ["id", "claim", "text", "stance"];
/** So many columns are kept however empty they are: of one nested object, and of the whole row. */
const ALWAYS_KEPT = { nested: 100, row: 500 };
/** More are kept if at least this share of their cells is filled. */
const LEAST_FILLED = 1 / 8;
/** No more keys of one object are counted, so that memory does not grow with the rows. */
const MOST_KEYS = 50_000;
const REST = "other_columns";

/** A key in all the rows so far. */
interface Key {
  /** How many rows have a value here that is no object. */
  values: number;
  children?: Map<string, Key>;
  hasMoreChildren?: boolean;
  /** Its own column, and its children's together. */
  width: number;
  filled: number;
  place?: number;
}

const newKey = (): Key => ({ values: 0, width: 0, filled: 0 });
const isNested = (value: unknown): value is Row => isRecord(value) && typeof value.toJSON !== "function";

export class TableColumns {
  private readonly root = newKey();
  private rows = 0;
  private readonly places = new Map<string, number>();
  private restPlace = -1;

  add(row: Row): void {
    this.rows++;
    count(this.root, row);
  }

  /** Settles the columns, after the last `add`, and gives their names. */
  header(): string[] {
    const keys = this.root.children ?? new Map<string, Key>();
    for (const key of keys.values()) this.measure(key);
    let room = ALWAYS_KEPT.row;
    for (const [name, key] of [...keys].sort(([, a], [, b]) => b.filled / (b.width || 1) - a.filled / (a.width || 1))) {
      room -= key.width;
      if (room >= 0 || !this.isSparse(key) || LEADING.includes(name)) continue;
      keys.delete(name);
      this.root.hasMoreChildren = true;
    }

    const isThere = (name: string): boolean => name === "id" || name === "text" || Boolean(keys.get(name)?.values);
    for (const name of LEADING.filter(isThere)) this.placeOf(name);
    for (const [name, key] of keys) this.assign(key, name);
    let rest = REST;
    while (this.places.has(rest)) rest = `more_${rest}`;
    if (this.root.hasMoreChildren) this.restPlace = this.placeOf(rest);
    return [...this.places.keys()];
  }

  /** A row that was added, as it comes back from JSON. */
  cellsOf(row: Row): Cell[] {
    const cells = new Array<Cell>(this.places.size).fill(null);
    let rest: Row | undefined;
    for (const name in row) {
      const key = this.root.children?.get(name);
      if (key) fill(cells, key, row[name]);
      else {
        rest ??= {};
        setColumn(rest, name, row[name]);
      }
    }
    if (rest) cells[this.restPlace] = JSON.stringify(rest);
    return cells;
  }

  private isSparse({ width, filled }: Key): boolean {
    return filled < LEAST_FILLED * width * this.rows;
  }

  private measure(key: Key): void {
    const children = [...(key.children?.values() ?? [])];
    for (const child of children) this.measure(child);
    key.width = Math.min(1, key.values) + total(children.map(({ width }) => width));
    key.filled = key.values + total(children.map(({ filled }) => filled));
    if (key.hasMoreChildren || (key.width > ALWAYS_KEPT.nested && this.isSparse(key))) {
      const filled = Math.min(this.rows, key.filled);
      Object.assign(key, { children: undefined, width: 1, filled, values: filled });
    }
  }

  private assign(key: Key, name: string): void {
    if (key.values > 0) key.place = this.placeOf(name);
    for (const [inner, child] of key.children ?? []) this.assign(child, `${name}.${inner}`);
  }

  private placeOf(name: string): number {
    const place = this.places.get(name) ?? this.places.size;
    this.places.set(name, place);
    return place;
  }
}

function count(parent: Key, row: Row): void {
  parent.children ??= new Map();
  for (const name in row) {
    const value = row[name];
    if (value === undefined) continue;
    let key = parent.children.get(name);
    if (!key && parent.children.size >= MOST_KEYS) parent.hasMoreChildren = true;
    else {
      if (!key) {
        key = newKey();
        parent.children.set(name, key);
      }
      if (isNested(value)) count(key, value);
      else key.values++;
    }
  }
}

function fill(cells: Cell[], { children, place }: Key, value: unknown): void {
  if (children && isRecord(value)) for (const name in value) fill(cells, children.get(name) as Key, value[name]);
  else if (place !== undefined)
    cells[place] = typeof value === "object" && value !== null ? JSON.stringify(value) : (value as Cell);
}
