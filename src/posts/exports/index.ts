import { quoted } from "../../base/wording.js";
import { candidates, type Schema } from "../columns.js";
import { LIMITS, TOO_DEEP } from "../limits.js";
import { BrokenRow, type Source } from "../source.js";
import type { Row } from "../types.js";
import { bluesky, jetstream } from "./bluesky.js";
import { mastodon } from "./mastodon.js";
import { dig, isRecord, type Platform, type Unpacked } from "./platform.js";
import { reddit } from "./reddit.js";
import { xV1, xV2, xV2Page, xWeb } from "./x.js";

const PLATFORMS: readonly Platform[] = [xV1, xV2, xV2Page, xWeb, bluesky, jetstream, mastodon, reddit];
const LIST_KEYS = ["data", "posts", "tweets", "statuses", "feed", "items", "results", "rows", "records", "claims"];

export interface Exported {
  rows: Row[];
  /** What was there besides posts. */
  notices: string[];
}

/** The rows in a JSON value: a row as it is, a platform's post, or a list, page or thread of them. */
export function rowsOf(value: unknown, { schema }: Source): Exported {
  const exported: Exported = { rows: [], notices: [] };
  const visit = (item: unknown, depth: number): void => {
    if (depth > LIMITS.jsonDepth) throw new BrokenRow(TOO_DEEP);
    const found = unpack(item, schema);
    if ("notice" in found) exported.notices.push(found.notice);
    else if ("items" in found) for (const inner of found.items) visit(inner, depth + 1);
    else exported.rows.push(...oneClaimEach(found.post));
  };
  visit(value, 0);
  return exported;
}

function unpack(value: unknown, schema: Schema): Unpacked {
  if (Array.isArray(value)) {
    if (!value.some((item) => typeof item === "string")) return { items: value };
    throw new BrokenRow(`the row ${quoted(value)} is a list, whose values have no names`);
  }
  if (typeof value === "string") return { post: { [schema.chosen.text ?? "text"]: value } };
  if (!isRecord(value)) throw new BrokenRow(`${quoted(value)} stands where a row should`);
  const row = withChosenPaths(value, schema);
  const { text = "text" } = schema.chosen;
  if (text !== "text" && typeof row[text] === "string") return { post: row };
  for (const platform of PLATFORMS) {
    const found = platform(row);
    if (found) return found;
  }
  // A page may have a "message" of its own beside its posts.
  const isPage =
    row.id === undefined && LIST_KEYS.some((key) => Array.isArray(row[key]) && holdsText(row[key][0], schema));
  return (isPage || !(holdsText(row, schema) || row.misinfo) ? container(row, schema) : undefined) ?? { post: row };
}

function holdsText(row: unknown, schema: Schema): boolean {
  if (!isRecord(row)) return false;
  if (typeof row[schema.chosen.text ?? "text"] === "string") return true;
  const plain = Object.keys(row).filter((name) => typeof row[name] === "string" || row[name] === null);
  return candidates(plain, "text", schema).length > 0;
}

/** Lets an option name a nested field, as `user.bio`. */
function withChosenPaths(row: Row, schema: Schema): Row {
  let result = row;
  for (const name of Object.values(schema.chosen)) {
    const value = name?.includes(".") ? dig(row, ...name.split(".")) : undefined;
    if (name && value !== undefined) result = { ...result, [name]: value };
  }
  return result;
}

/** An object without text of its own that holds the rows: in a list, by id, or by column as pandas writes them. */
function container(record: Row, schema: Schema): Unpacked | undefined {
  const entries = Object.entries(record);
  const lists = entries.filter(([, value]) => Array.isArray(value));
  const list = lists.find(([key]) => LIST_KEYS.includes(key)) ?? (lists.length === 1 ? lists[0] : undefined);
  if (list && (LIST_KEYS.includes(list[0]) || holdsText((list[1] as unknown[])[0], schema))) {
    const items = list[1] as unknown[];
    return { items: items.map((item) => (typeof item === "string" ? { text: item } : item)) };
  }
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

/** CoVaxLies gives a post all its labels at once, by claim id. */
function oneClaimEach(row: Row): Row[] {
  if (!isRecord(row.misinfo)) return [row];
  const { misinfo, ...rest } = row;
  const rows = Object.entries(misinfo).map(([id, stance]) => ({ ...rest, claim_id: id, stance }));
  return rows.length > 0 ? rows : [rest];
}
