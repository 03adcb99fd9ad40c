// The posts to read: which of them fit the page, and the form that filters them.

import { BYTE_ORDER_MARK, delimitedLines } from "../../posts/output/delimited.js";
import { STANCE_NAMES, STANCES } from "../../posts/types.js";
import type { Excerpt } from "../excerpts.js";
import { NO_CLAIM } from "../input.js";
import type { Summary } from "../summarise.js";
import type { Section } from "./blocks.js";
import { html, scriptJson } from "./html.js";
import { shown } from "./text.js";

/** The reader takes the guards off formulas only in a table that begins so. */
export const LABEL_HEADER = BYTE_ORDER_MARK + delimitedLines([["id", "claim", "text", "stance"]]);

export interface PagePost extends Excerpt {
  /** Its place among the page's claims. */
  claim: number;
  /** Set for the least sure: the post's line in the file to label. */
  line?: string;
}

/** Every list's first post, then every list's second, and so on while there are `bytes` left. */
export function postsWithin({ report, excerpts }: Summary, claims: number, bytes: number): PagePost[] {
  const ranked = excerpts
    .slice(0, claims)
    .flatMap(({ surest, unsure }, claim) =>
      [...surest, unsure].flatMap((list) =>
        list.map((post, rank) => ({ post, rank, claim, toLabel: list === unsure })),
      ),
    );
  const posts: PagePost[] = [];
  let room = bytes;
  for (const { post, claim, toLabel } of ranked.sort((a, b) => a.rank - b.rank)) {
    const text = report.claims[claim].claim === NO_CLAIM ? "" : report.claims[claim].claim;
    if (toLabel && text.length > room) continue;
    const entry = { ...post, claim, line: toLabel ? delimitedLines([[post.id, text, post.text, ""]]) : undefined };
    room -= Buffer.byteLength(scriptJson(entry));
    if (room < 0) break;
    posts.push(entry);
  }
  return posts;
}

export function postsToRead({ report }: Summary, posts: readonly PagePost[]): Section | undefined {
  if (posts.length === 0) return undefined;
  const claims = [...new Set(posts.map(({ claim }) => claim))].sort((a, b) => a - b);
  const rated = posts.some(({ probability }) => probability !== undefined);
  const lead = rated
    ? "For each claim, the posts that the model is surest of, and the least sure, which can be saved to label."
    : "The first posts of each claim and stance. The rows have no probabilities to rank them by.";
  const body = html`<p class="lead">${lead}</p>
<div class="filters" role="search">
<label${!rated && html` hidden`}>Show <select id="kind"><option value="surest">Surest</option><option value="unsure">Least sure</option></select></label>
<label>Claim <select id="claim"><option value="">All claims</option>
${claims.map((at) => html`<option value="${at}">${shown(report.claims[at].claim)}</option>`)}</select></label>
<label>Stance <select id="stance"><option value="">All stances</option>
${STANCES.map((stance) => html`<option value="${stance}">${STANCE_NAMES[stance]}</option>`)}</select></label>
<label>Words <input id="words" type="search"></label>
</div>
<p class="lead"><span id="found" role="status"></span> <button id="label" hidden>Save these to label</button></p>
<noscript><p>The posts need JavaScript to be shown.</p></noscript>
<ol id="list"></ol>
<button id="more" hidden>Show more</button>`;
  return { id: "posts", title: "Posts to read", body };
}
