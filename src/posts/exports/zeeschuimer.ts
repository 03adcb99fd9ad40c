import type { Row } from "../types.js";
import { dig, type Essentials, isRecord, type Platform, post, records, textAt } from "./platform.js";

/** A video or a comment. */
function tikTok(item: Row): Essentials {
  const author = dig(item, "author", "uniqueId") ?? dig(item, "user", "unique_id") ?? textAt(item, "author");
  const text = textAt(item, "desc") ?? textAt(item, "text") ?? "";
  return { id: item.cid ?? item.id, text, date: item.createTime ?? item.create_time, author };
}

/** Threads has the same shape. The `edge_` and `_timestamp` fields are the older site's. */
function instagram(item: Row): Essentials {
  const [edge] = records(dig(item, "edge_media_to_caption", "edges"));
  const text = textAt(item, "caption", "text") ?? textAt(edge, "node", "text") ?? textAt(item, "text") ?? "";
  const author = dig(item, "user", "username") ?? dig(item, "owner", "username");
  return { id: item.id ?? item.pk ?? item.code, text, date: item.taken_at ?? item.taken_at_timestamp, author };
}

/** Zeeschuimer wraps each item with the name of its site. 4CAT's copy has that name inside the item. */
export const zeeschuimer: Platform = (record) => {
  const site = record.source_platform ?? dig(record.__import_meta, "source_platform");
  const item = record.source_platform ? record.data : record;
  if (typeof site !== "string" || !isRecord(item) || !/tiktok|instagram|threads/.test(site)) return undefined;
  const essentials = site.includes("tiktok") ? tikTok(item) : instagram(item);
  if (essentials.text === "") return { notice: "a picture or video without a caption" };
  return post(essentials, record, ["desc", "user_agent"]);
};
