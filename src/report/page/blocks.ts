// The pieces that the page's sections are made of.

import { counted, figure } from "../../base/wording.js";
import { STANCE_NAMES, STANCES, type Stance } from "../../posts/types.js";
import type { TableName } from "../tables.js";
import type { Group, Shares } from "../types.js";
import type { Bar, BarRow } from "./charts.js";
import { type Content, type Html, html } from "./html.js";
import { interval, percent, shown } from "./text.js";

export interface Section {
  id: string;
  title: string;
  body: Content;
}

export const SHARE_NOTE = "Share, 95% interval and the model’s count.";

export function csvButton(title: string, table: TableName): Html {
  return html`<button data-csv="${table}" aria-label="Save as CSV: ${title}">CSV</button>`;
}

/** A chart under its title, with buttons that save it and its numbers. */
export function card(name: string, table: TableName, chart: Html, note?: Content): Html {
  const title = shown(name);
  return html`<figure>
<figcaption><h3 dir="auto">${title}</h3>
<span class="save"><button data-svg aria-label="Save as SVG: ${title}">SVG</button>${csvButton(title, table)}</span>
</figcaption>${chart}${note && html`<p class="note">${note}</p>`}</figure>`;
}

export function cards(...figures: Content[]): Html {
  return html`<div class="cards">${figures}</div>`;
}

type StanceBar = Bar & { stance: Stance };

export function shareBar(shares: Shares, stance: Stance, count = figure(shares[stance].count)): StanceBar {
  const { share, low, high } = shares[stance];
  const figures = `${percent(shares[stance])} (${interval(shares[stance])}) · ${count}`;
  return { stance, value: share, low, high, figures };
}

export function stanceRow(bar: StanceBar): BarRow {
  return { label: STANCE_NAMES[bar.stance], bars: [bar] };
}

/** A bar for each stance that has posts to take a share of. */
export function traitBars(shares: Shares): StanceBar[] {
  const known = STANCES.filter((stance) => shares[stance].high - shares[stance].low < 1);
  return known.map((stance) => shareBar(shares, stance));
}

/** What a group's shares rest on. `sample` is whether the report has one. */
export function basis({ posts, sampled, corrected }: Group, sample: boolean): string {
  if (!sample) return counted(posts, "post");
  return `${counted(posts, "post")}, ${corrected ? `corrected by ${figure(sampled)} labelled` : "not corrected"}`;
}

/** Says so where only the first of a list are shown. */
export function firstOf(count: number, all: number, plural: string): string | false {
  return count < all && `The ${figure(count)} largest of ${figure(all)} ${plural}. `;
}
