import { isDeleted } from "../damaged.js";
import { DELETED, isRecord, type Platform, post, records, textAt, unescaped } from "./platform.js";

const REPLACED = ["title", "selftext", "selftext_html", "body", "body_html", "created_utc"];
/** The API's hundred other fields are about flair, awards and moderation. */
const API_FIELDS = [
  ...REPLACED,
  "id",
  "author",
  "subreddit",
  "score",
  "permalink",
  "link_id",
  "parent_id",
  "num_comments",
];

/** The API's listings, with comments' replies, and the bare posts and comments of Pushshift's dumps. */
export const reddit: Platform = (record) => {
  const { kind, data } = record;
  if (isRecord(data)) {
    if (kind === "Listing") return { items: records(data.children) };
    if (kind === "t1" || kind === "t3") {
      const kept = Object.fromEntries(API_FIELDS.map((field) => [field, data[field]]));
      return { items: isRecord(data.replies) ? [kept, data.replies] : [kept] };
    }
    if (kind === "more") return { notice: "a link to more comments" };
  }
  if (!("subreddit" in record) || record.text !== undefined) return undefined;
  const parts = ["title", "selftext", "body"].map((field) => textAt(record, field));
  if (parts.slice(1).every((part) => part === undefined)) return undefined;
  if (parts.some((part) => part !== undefined && isDeleted(part))) return DELETED;
  const text = unescaped(parts.filter(Boolean).join("\n\n"));
  return post({ id: record.id, text, date: record.created_utc, author: record.author }, record, REPLACED);
};
