import { createRequire } from "node:module";

const BLOCKS = new Set(["p", "blockquote", "pre", "li", "div", "h1", "h2", "h3", "h4"]);

let htmlparser2: typeof import("htmlparser2") | undefined;

/** A link keeps its whole address, and a mention or hashtag its sign, since Mastodon has those as the link's text. */
export function htmlToText(html: string): string {
  // Required, not imported: only files with HTML should wait for it to load.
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
