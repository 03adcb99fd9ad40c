import { DELETED_POST } from "../damaged.js";
import { setColumn } from "../rows.js";
import type { Row } from "../types.js";

/** What a platform makes of a JSON object. */
export type Unpacked =
  | { post: Row }
  /** Any number of posts, and a sentence on them for the user. */
  | { rows: Row[]; remark?: string }
  /** More values to look into. */
  | { items: unknown[] }
  /** What the object is instead of a post, as in "a deletion notice". */
  | { notice: string };

export const DELETED: Unpacked = { rows: [], remark: DELETED_POST };

/** Gives undefined for an object that is not the platform's. */
export type Platform = (record: Row) => Unpacked | undefined;

export function isRecord(value: unknown): value is Row {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a path of keys, if all of the path is there. */
export function dig(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : undefined;
}

export function records(value: unknown): Row[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

export interface Essentials {
  id: unknown;
  text: string;
  date: unknown;
  author: unknown;
}

/**
 * A platform's post as a row. Its plain fields come along, as the user may have added labels among them; its nested
 * ones and those that the essentials have `replaced` do not.
 */
export function post(essentials: Essentials, record: Row, replaced: readonly string[] = []): Unpacked {
  const row: Row = { id: essentials.id, text: essentials.text, date: essentials.date, author: essentials.author };
  for (const name in record) {
    const value = record[name];
    // X gives each long id twice, and the number is the copy that has lost digits.
    const rounded = typeof value === "number" && value > Number.MAX_SAFE_INTEGER && `${name}_str` in record;
    const plain = (typeof value !== "object" && value !== undefined && !rounded) || name === "misinfo";
    if (plain && !Object.hasOwn(essentials, name) && !replaced.includes(name)) setColumn(row, name, value);
  }
  return { post: row };
}

const ESCAPED: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/** X and Reddit escape these three characters, and no others. */
export function unescaped(text: string): string {
  return text.replace(/&(amp|lt|gt);/g, (entity) => ESCAPED[entity]);
}
