import type { Row } from "../types.js";
import { DELETED, dig, isRecord, type Platform, post, records, textAt, type Unpacked, unescaped } from "./platform.js";

const REPLACED = ["id_str", "full_text", "created_at"];
/** Version 2 now says "post" where it said "tweet". Files have either. */
const V2_FIELDS = ["tweet", "post"]
  .flatMap((noun) => [`referenced_${noun}s`, `note_${noun}`, `edit_history_${noun}_ids`])
  .concat("public_metrics", "__twarc");
const STREAM_NOTICES = ["delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"];

/** A retweet's own text is cut short. This keeps its "RT @name: " and takes the rest from the original. */
function retweetText(own: string, original: string | undefined): string {
  return original === undefined ? own : (/^RT @\w+: /.exec(own)?.[0] ?? "") + original;
}

function tweet(record: Row, id: unknown, text: string, author: unknown): Unpacked {
  return post({ id, text: unescaped(text), date: record.created_at, author }, record, REPLACED);
}

function v1Text(status: unknown): string | undefined {
  return textAt(status, "extended_tweet", "full_text") ?? textAt(status, "full_text") ?? textAt(status, "text");
}

/** API v1.1, and the notices in its streams. */
export const xV1: Platform = (record) => {
  if (STREAM_NOTICES.some((key) => isRecord(record[key])) && Object.keys(record).length === 1) {
    return { notice: "a stream's notice" };
  }
  if (record.id_str === undefined && !record.retweeted_status && !record.extended_tweet) return undefined;
  const own = v1Text(record);
  if (own === undefined) return undefined;
  if (record.deleted_at) return DELETED;
  const text = retweetText(own, v1Text(record.retweeted_status));
  return tweet(record, record.id_str ?? record.id, text, dig(record, "user", "screen_name"));
};

function v2Text(status: unknown): string | undefined {
  return textAt(status, "note_post", "text") ?? textAt(status, "note_tweet", "text") ?? textAt(status, "text");
}

function v2Tweet(record: Row, original: unknown, author: unknown): Unpacked | undefined {
  const own = v2Text(record);
  return own === undefined ? undefined : tweet(record, record.id, retweetText(own, v2Text(original)), author);
}

const retweeted = (record: Row): Row | undefined =>
  records(record.referenced_posts ?? record.referenced_tweets).find(
    ({ type }) => type === "retweeted" || type === "reposted",
  );

/** A tweet of API v2 on its own, as `twarc2 flatten` writes it. */
export const xV2: Platform = (record) => {
  if (!V2_FIELDS.some((field) => typeof record[field] === "object")) return undefined;
  return v2Tweet(record, retweeted(record), dig(record, "author", "username"));
};

/** A page of API v2, which keeps the retweeted originals and the authors apart from its tweets. */
export const xV2Page: Platform = (page) => {
  const paged = page.includes || page.__twarc || dig(page, "meta", "result_count") !== undefined;
  if (page.text !== undefined || !(paged || Array.isArray(page.errors))) return undefined;
  if (!page.data) return { notice: "an empty page or an error from the API" };
  const byId = (...kinds: string[]): Map<unknown, Row> =>
    new Map(kinds.flatMap((kind) => records(dig(page, "includes", kind))).map((item) => [item.id, item]));
  const tweets = byId("posts", "tweets");
  const users = byId("users");
  const items = records([page.data].flat()).map((record) => {
    const found = v2Tweet(
      record,
      tweets.get(retweeted(record)?.id),
      users.get(record.author_id)?.username ?? record.username,
    );
    return found && "post" in found ? found.post : record;
  });
  return { items };
};

/** The items of an account's archive: a post, the whole text of a long one, or a post that was liked. */
export const xArchive: Platform = (record) => {
  const { noteTweet: note, like } = record;
  if (isRecord(note)) {
    const text = textAt(note, "core", "text");
    return text === undefined ? undefined : tweet({ created_at: note.createdAt }, note.noteTweetId, text, undefined);
  }
  if (isRecord(like) && like.tweetId) {
    return typeof like.fullText === "string" ? tweet({}, like.tweetId, like.fullText, undefined) : DELETED;
  }
  const { tweet: own } = record;
  const isWrapped = isRecord(own) && own.id_str !== undefined && record.text === undefined;
  return isWrapped ? xV1({ ...record, ...own }) : undefined;
};

/** A tweet with restricted replies or reach is wrapped once more. */
const unwrapped = (result: unknown): unknown => dig(result, "tweet") ?? result;

function webText(result: unknown): string | undefined {
  const note = textAt(result, "note_tweet", "note_tweet_results", "result", "text");
  return note ?? textAt(result, "legacy", "full_text");
}

/** What x.com's own pages load, as Zeeschuimer saves it. */
export const xWeb: Platform = (record) => {
  const result = unwrapped(record.source_platform ? record.data : record);
  const legacy = dig(result, "legacy");
  const own = legacy === undefined ? undefined : webText(result);
  if (own === undefined || !isRecord(legacy)) {
    return record.source_platform && dig(result, "__typename") ? { notice: "a withheld or deleted tweet" } : undefined;
  }
  const user = dig(result, "core", "user_results", "result");
  const author = dig(user, "core", "screen_name") ?? dig(user, "legacy", "screen_name");
  const text = retweetText(own, webText(unwrapped(dig(legacy, "retweeted_status_result", "result"))));
  return tweet({ ...record, ...legacy }, dig(result, "rest_id") ?? legacy.id_str, text, author);
};
