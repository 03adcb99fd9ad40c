import { createRequire } from "node:module";
import { dig, isRecord, type Platform, post, textAt } from "./platform.js";

const BLOCKS = new Set(["p", "blockquote", "pre", "li", "div", "h1", "h2", "h3", "h4"]);

let htmlparser2: typeof import("htmlparser2") | undefined;

/** A link keeps its whole address, and a mention or hashtag its sign, since Mastodon has those as the link's text. */
function htmlToText(html: string): string {
  // Required, not imported: only Mastodon's files should wait for it to load.
  htmlparser2 ??= createRequire(import.meta.url)("htmlparser2") as typeof import("htmlparser2");
  let text = "";
  new htmlparser2.Parser({
    ontext: (part) => {
      text += part;
    },
    onclosetag: (tag) => {
      if (tag === "br") text += "\n";
      else if (BLOCKS.has(tag)) text += "\n\n";
    },
  }).end(html);
  return text.replace(/\n{3,}/g, "\n\n").trim();
}

/** A status. A boost has its original's text, and a content warning stands above the text that it hides. */
export const mastodon: Platform = (status) => {
  if (typeof status.content !== "string" || !isRecord(status.account)) return undefined;
  const shown = isRecord(status.reblog) ? status.reblog : status;
  const text = [textAt(shown, "spoiler_text"), htmlToText(textAt(shown, "content") ?? "")].filter(Boolean).join("\n\n");
  const essentials = { id: status.id, text, date: status.created_at, author: dig(status, "account", "acct") };
  return post(essentials, status, ["content", "spoiler_text", "created_at"]);
};
