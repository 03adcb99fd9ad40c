import { dig, isRecord, type Platform, post, records, textAt } from "./platform.js";

/** A post as the API shows it: alone, in a feed or in a thread. */
export const bluesky: Platform = (record) => {
  if (isRecord(record.thread)) return { items: [record.thread] };
  if (textAt(record, "post", "record", "text") !== undefined)
    return { items: [record.post, ...records(record.replies)] };
  if (typeof record.uri !== "string") return undefined;
  if (record.notFound || record.blocked) return { notice: "a blocked or deleted post" };
  const content = record.record ?? record.value;
  const text = textAt(content, "text");
  if (text === undefined) return undefined;
  const author = dig(record, "author", "handle");
  return post({ id: record.uri, text, date: dig(content, "createdAt"), author }, record, ["uri"]);
};

/** An event of Jetstream, Bluesky's firehose. */
export const jetstream: Platform = (event) => {
  if (event.time_us === undefined || event.did === undefined || event.text !== undefined) return undefined;
  const { commit, did } = event;
  const text = textAt(commit, "record", "text");
  if (text === undefined) return { notice: "a like, a deletion or another event" };
  const id = `at://${textAt(event, "did")}/${textAt(commit, "collection")}/${textAt(commit, "rkey")}`;
  return post({ id, text, date: dig(commit, "record", "createdAt"), author: did }, event, ["did", "kind"]);
};
