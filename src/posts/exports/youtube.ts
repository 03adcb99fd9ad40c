import { htmlToText } from "./html.js";
import { dig, isRecord, type Platform, post, records, textAt } from "./platform.js";

/** What yt-dlp writes with `--write-comments`: a video's `info.json`, or a playlist of them. */
export const ytDlp: Platform = (video) => {
  if (video._type === "playlist") return { items: records(video.entries) };
  if (video.text !== undefined || !(video.formats || video.extractor || video.webpage_url)) return undefined;
  if (!Array.isArray(video.comments)) {
    return video.extractor ? { notice: "a video that was fetched without --write-comments" } : undefined;
  }
  const items = records(video.comments).map(({ timestamp, html, ...comment }) => ({
    id: comment.id,
    text: comment.text ?? htmlToText(String(html ?? "")),
    date: timestamp,
    ...comment,
    video_id: video.id,
    video_title: video.title,
  }));
  return { items };
};

/** The Data API's comments and their threads. `container` opens the pages that list them. */
export const youTubeApi: Platform = (record) => {
  const { snippet } = record;
  if (!isRecord(snippet)) return undefined;
  if (snippet.topLevelComment)
    return { items: [snippet.topLevelComment, ...records(dig(record, "replies", "comments"))] };
  const html = textAt(snippet, "textDisplay");
  const text = textAt(snippet, "textOriginal") ?? (html && htmlToText(html));
  if (text === undefined) return undefined;
  const essentials = { id: record.id, text, date: snippet.publishedAt, author: snippet.authorDisplayName };
  const replaced = ["kind", "etag", "textOriginal", "textDisplay", "publishedAt", "authorDisplayName"];
  return post(essentials, { ...record, ...snippet }, replaced);
};
