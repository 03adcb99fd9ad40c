import { isBlank } from "../layout.js";
import { SCIENTIFIC } from "../post-maker.js";
import type { Post } from "../types.js";

/** What one side of a join has to be joined by, as far as it has been read. */
export class Side {
  readonly name: string;
  count = 0;
  hasIds = false;
  lacksIds = false;
  hasTexts = false;
  hasClaims = false;
  /** Whether the ids only count the posts, as do those that our output gives to posts that came without. */
  numbered = true;
  private last = 0;

  constructor(name: string) {
    this.name = name;
  }

  add(post: Post): void {
    const id = idOf(post);
    this.count++;
    this.hasIds ||= !isBlank(post.id);
    this.lacksIds ||= id === "";
    this.hasTexts ||= !isBlank(post.text);
    this.hasClaims ||= post.claim !== undefined;
    if (!this.numbered) return;
    // A post has a row for each of its claims.
    this.numbered = id === String(this.last) || id === String(this.last + 1);
    this.last = Number(id);
  }
}

/** Empty for a post without one, and for one that a spreadsheet has rounded to what may be another post's. */
export function idOf({ id }: Post): string {
  const text = String(id ?? "").trim();
  if (SCIENTIFIC.test(text)) return "";
  // pandas writes 12 as 12.0 in a column that has a blank, and a spreadsheet saves 007 as 7.
  return text.endsWith(".0") || text.startsWith("0") ? text.replace(/^0*(\d+)(\.0)?$/, "$1") : text;
}
