import { isRecord } from "../exports/platform.js";
import type { Row } from "../types.js";

/** What one person made of an item. */
export interface Answer {
  annotator?: unknown;
  /** The label or labels, by question. */
  values: Row;
  /** Set where the export mixes the item's own fields in with the questions. */
  mixed?: boolean;
}

/** An item of a labelling tool's export. */
export interface Item {
  /** What was imported into the tool: the text, the claim and so on. */
  fields: Row;
  /** The tool's own id, for a post that has none. */
  id?: unknown;
  /** Only those that count: none that was skipped, rejected or left as a draft. */
  answers: Answer[];
}

/** Gives undefined for a row that is not the tool's. */
export type Tool = (record: Row) => Item | undefined;

/** The user's own fields, which tools keep in an object or as its JSON. */
export function metadataOf(value: unknown): Row {
  if (isRecord(value)) return value;
  if (typeof value !== "string" || !value.startsWith("{")) return {};
  try {
    return JSON.parse(value);
  } catch {
    return { metadata: value };
  }
}
