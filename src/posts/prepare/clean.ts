import { createRequire } from "node:module";
import { counted } from "../../base/wording.js";
import { pairKey } from "../checks.js";
import { remember } from "../limits.js";
import { HASHTAG, MENTION, URL_IN_TEXT } from "../patterns.js";
import type { Stance } from "../types.js";
import { eachPost, type Step } from "./step.js";

/** Replaces a pattern, and closes the gaps that this leaves. A post without a match stays exactly as it was. */
function replacing(pattern: RegExp, replace: (match: string, group?: string) => string): Step {
  return eachPost((post, report) => {
    const text = post.text.replace(pattern, replace);
    if (text === post.text) return post;
    report.changed++;
    return {
      ...post,
      text: text
        .replace(/ {2,}/g, " ")
        .replace(/ ?\n ?/g, "\n")
        .trim(),
    };
  });
}

function removingOutsideUrls(pattern: RegExp): Step {
  return replacing(new RegExp(`(${URL_IN_TEXT.source})|${pattern.source}`, "giu"), (_, url = "") => url);
}

export const removeUrls: Step = replacing(URL_IN_TEXT, () => "");
export const removeMentions: Step = removingOutsideUrls(MENTION);
export const removeHashtags: Step = removingOutsideUrls(HASHTAG);

const EMOJI =
  /\p{RI}{2}|[#*\d]\uFE0F?\u20E3|(?![©®™])\p{ExtPict}(?:[\uFE0F\p{EMod}\u{E0020}-\u{E007F}]|\u200D\p{ExtPict}){0,16}/gu;
/** The presentation mark and the skin tones, which the names leave out. */
const VARIATION = /[\uFE0F\p{EMod}]/gu;

/** Writes each emoji as its Unicode name. */
export function emojiToWords(): Step {
  const table: Record<string, { name: string }> = createRequire(import.meta.url)("unicode-emoji-json");
  const names = new Map(Object.entries(table).map(([emoji, { name }]) => [emoji.replace(VARIATION, ""), name]));
  return replacing(EMOJI, (emoji) => {
    const plain = emoji.replace(VARIATION, "");
    return ` ${
      names.get(plain) ??
      plain
        .split("\u200D")
        .map((part) => names.get(part) ?? part)
        .join(" ")
    } `;
  });
}

/** Keeps the first of the posts that have one text and one claim. */
export function dropDuplicates(): Step {
  const kept = new Map<string, Stance | undefined>();
  let labelsLost = 0;
  return eachPost((post, report) => {
    const key = pairKey(post);
    if (!kept.has(key)) {
      remember(kept, key, post.stance);
      return post;
    }
    if (post.stance && post.stance !== kept.get(key)) {
      report.detail = `${counted(++labelsLost, "label")} differed from the kept post's`;
    }
    return [];
  });
}

/** Counts code points, as the SMM4H paper's Python does. */
export function dropShort(least: number): Step {
  return eachPost((post) => {
    const text = post.text.trim();
    return text.length >= 2 * least || [...text].length >= least ? post : [];
  });
}
