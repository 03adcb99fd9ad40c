import { htmlToText } from "./html.js";
import { DELETED, dig, isRecord, type Platform, post, textAt } from "./platform.js";

/** A content warning stands above the text that it hides. */
function shownText(warning: string | undefined, html = ""): string {
  return [warning, htmlToText(html)].filter(Boolean).join("\n\n");
}

/** A status. A boost has its original's text. */
export const mastodon: Platform = (status) => {
  if (typeof status.content !== "string" || !isRecord(status.account)) return undefined;
  const shown = isRecord(status.reblog) ? status.reblog : status;
  const text = shownText(textAt(shown, "spoiler_text"), textAt(shown, "content"));
  const essentials = { id: status.id, text, date: status.created_at, author: dig(status, "account", "acct") };
  return post(essentials, status, ["content", "spoiler_text", "created_at"]);
};

/** The `outbox.json` of an account's archive, which is ActivityPub. */
export const outbox: Platform = (record) => {
  if (Array.isArray(record.orderedItems) && /^OrderedCollection/.test(String(record.type))) {
    return { items: record.orderedItems.map((item) => (isRecord(item) ? item : { actor: "", object: item })) };
  }
  const { actor, object } = record;
  if (typeof actor !== "string" || object === undefined || record.text !== undefined) return undefined;
  if (record.type === "Delete" || dig(object, "type") === "Tombstone") return DELETED;
  if (!isRecord(object) || typeof object.content !== "string") {
    return /^https?:/.test(String(object)) ? { notice: "a boost or a like that has only an address" } : undefined;
  }
  const text = shownText(textAt(object, "summary"), object.content);
  const essentials = { id: object.id, text, date: record.published ?? object.published, author: actor };
  return post(essentials, { ...record, ...object }, ["content", "summary", "published", "actor", "attributedTo"]);
};
