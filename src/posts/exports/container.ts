import { candidates, rolesFilled, type Schema } from "../columns.js";
import type { Row } from "../types.js";
import { dig, isRecord, type Unpacked } from "./platform.js";

const LIST_KEYS = ["data", "posts", "tweets", "statuses", "feed", "items", "results", "rows", "records", "claims"];

function holdsText(row: unknown, schema: Schema): boolean {
  if (!isRecord(row)) return false;
  if (typeof row[schema.chosen.text ?? "text"] === "string") return true;
  const plain = Object.keys(row).filter((name) => typeof row[name] === "string" || row[name] === null);
  return candidates(plain, "text", schema).length > 0;
}

/** A post's own text wins over a list in it. But an API's page may have a "message", such as "ok", beside its posts. */
function isPost(record: Row, schema: Schema): boolean {
  if (record.misinfo) return true;
  if (!holdsText(record, schema)) return false;
  if (typeof record.message !== "string" || !/^\S*$|success/i.test(record.message)) return true;
  const others = Object.keys(record).filter((name) => !/^(message|timestamp)$/.test(name) && !LIST_KEYS.includes(name));
  const hasPosts = LIST_KEYS.some((key) => Array.isArray(record[key]) && holdsText(record[key][0], schema));
  return !hasPosts || rolesFilled(others, schema) > 0;
}

/** An object without text of its own that holds the rows: in a list, by id, or by column as pandas writes them. */
export function container(record: Row, schema: Schema): Unpacked | undefined {
  if (isPost(record, schema)) return undefined;
  const entries = Object.entries(record);
  const lists = entries.filter(([, value]) => Array.isArray(value));
  const ofPosts = lists.filter(([, items]) => holdsText((items as unknown[])[0], schema));
  const list = lists.find(([key]) => LIST_KEYS.includes(key)) ?? (ofPosts.length === 1 ? ofPosts[0] : undefined);
  if (list) return { items: (list[1] as unknown[]).map((item) => (typeof item === "string" ? { text: item } : item)) };
  const wrapped = record.data ?? record.tweet;
  if (holdsText(wrapped, schema)) return { items: [wrapped] };
  if (entries.length === 0) return undefined;
  if (
    entries.every(([, value]) => holdsText(value, schema) || (schema.noun === "claim" && typeof value === "string"))
  ) {
    return { items: entries.map(([id, value]) => (isRecord(value) ? { id, ...value } : { id, text: value })) };
  }
  const [text] = candidates(Object.keys(record), "text", schema);
  if (text === undefined || !entries.every(([, column]) => isRecord(column))) return undefined;
  const rowAt = (key: string): Row => Object.fromEntries(entries.map(([name, column]) => [name, dig(column, key)]));
  return { items: Object.keys(entries[text][1] as Row).map(rowAt) };
}
