import { total } from "../../base/lists.js";
import type { Estimate } from "../types.js";

const LONGEST_NAME = 400;
/** What XML forbids, and what would turn the writing direction of the text after it. */
const UNPRINTABLE = /[\s\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}\u202A-\u202E\u2066-\u2069]+/gu;
const WIDE = /[\u1100-\u115F\u2E80-\uD7FF\uFF00-\uFF60\p{Emoji_Presentation}]/u;
const graphemes = new Intl.Segmenter("en");

/** A claim, a theme or another name from the user, as the page shows it. */
export function shown(name: string): string {
  const short = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name;
  return short.replace(UNPRINTABLE, " ").trim();
}

/** In ems, erring wide, as the reader's font is unknown. */
function widthOf(character: string): number {
  if (WIDE.test(character)) return 1.15;
  if (/[MWmw@%]/.test(character)) return 0.97;
  if (/[ijlt.,;:'! ]/.test(character)) return 0.29;
  return /[a-z\d]/.test(character) ? 0.55 : 0.7;
}

export function emsOf(text: string): number {
  return total([...text].map(widthOf));
}

/** A label as lines of `ems` at most. Plot can wrap too, but neither within a word nor telling how many lines it took. */
export function wrapped(label: string, ems: number, mostLines: number): string[] {
  const lines = [""];
  let width = 0;
  for (const { segment } of graphemes.segment(shown(label))) {
    const line = lines[lines.length - 1];
    width += widthOf(segment);
    if (width <= ems) lines[lines.length - 1] += segment;
    else if (lines.length === mostLines) return lines.with(-1, `${line.trimEnd()}…`);
    else {
      const end = line.lastIndexOf(" ") + 1 || line.length;
      const rest = line.slice(end) + segment;
      lines.splice(-1, 1, line.slice(0, end).trimEnd(), rest.trimStart());
      width = emsOf(rest);
    }
  }
  return lines;
}

/** Points out of 100. Near either end there is a decimal, so that a few never read as none, nor most as all. */
function points(share: number, fine: boolean): string {
  const gap = Math.min(share, 1 - share);
  if (gap === 0 || (gap >= 0.0095 && !fine)) return String(Math.round(100 * share));
  return Math.min(99.9, Math.max(0.1, 100 * share)).toFixed(1);
}

/** An interval this narrow would read as 31–31%. */
const isNarrow = ({ low = 0, high = 1 }: Partial<Estimate>): boolean => high - low < 0.01;

export function percent(estimate: Partial<Estimate> & { share: number }): string {
  return `${points(estimate.share, isNarrow(estimate))}%`;
}

export function interval(estimate: Estimate): string {
  return `${[estimate.low, estimate.high].map((end) => points(end, isNarrow(estimate))).join("–")}%`;
}
