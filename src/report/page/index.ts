import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { packagePath } from "../../base/package-path.js";
import { counted } from "../../base/wording.js";
import type { Stance } from "../../posts/types.js";
import { STANCE_NAMES } from "../../posts/types.js";
import type { Summary } from "../summarise.js";
import { tablesOf } from "../tables.js";
import type { Group, Report } from "../types.js";
import { accuracy, byTheme, emotionsAndPremises, overTime } from "./analyses.js";
import type { Section } from "./blocks.js";
import { allClaims, overview } from "./claims.js";
import { Html, html, scriptJson } from "./html.js";
import { LABEL_HEADER, type PagePost, postsToRead, postsWithin } from "./reading.js";
import { STYLE } from "./style.js";
import { shown } from "./text.js";

const MOST_BYTES = 4_900_000;
/** The first try. A page that is too large is made again with half of each. */
const ROOM = { claims: 1000, postBytes: 2_400_000 };
const MOST_NAMES = 5;

export interface PageOptions {
  title?: string;
  posts?: boolean;
}

/** What the page's script is given. */
export interface PageData {
  stanceNames: Record<Stance, string>;
  tables: Record<string, string | undefined>;
  posts: PagePost[];
  labelHeader: string;
}

function method({ sample }: Report): Section {
  const intervals = sample
    ? html`The labels in ${shown(sample)} correct the shares by power-tuned prediction-powered inference, which holds only
if the sample is random. Each stance is corrected by itself, so three shares may not add up to exactly 100%.`
    : html`Shares are counts of the model’s labels, with Wilson’s intervals. To correct them, draw a sample with
<code>stancegraph report PREDICTIONS --draw 300 --out sample.xlsx</code>, label it, and make this page again with
<code>--sample sample.xlsx</code>.`;
  const body = html`<p>A model read each post beside a claim, and said whether the post accepts it, rejects it or takes no
stance. A post that was read beside two claims counts twice. Posts are not people: the shares describe these posts, and
not the public.</p><p>${intervals}</p>`;
  return { id: "method", title: "Method", body };
}

function named(names: readonly string[]): string {
  const rest = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : "";
  return names.slice(0, MOST_NAMES).map(shown).join(", ") + rest;
}

/** The part of the report that the page's tables hold. */
function abridged(report: Report, most: number): Report {
  const short = <T extends Group>(groups: T[], ...names: (keyof T)[]): T[] =>
    groups
      .slice(0, most)
      .map((group) => ({ ...group, ...Object.fromEntries(names.map((name) => [name, shown(String(group[name]))])) }));
  const { claims, themes, concerns, overTime: time } = report;
  return {
    ...report,
    claims: short(claims, "claim"),
    themes: short(themes, "theme"),
    concerns: short(concerns, "theme", "concern"),
    overTime: time && { ...time, series: time.series.map(({ name, periods }) => ({ name: shown(name), periods })) },
  };
}

function pageOf(report: Report, sections: Section[], data: PageData, script: string, title = "Stance report"): string {
  const { overall, claims, models } = report;
  // The browser itself then refuses every request, and every script but ours.
  const digest = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${digest}'; base-uri 'none'`;
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${shown(title)}</title>
<style>${new Html(STYLE)}</style>
<header><h1 dir="auto">${shown(title)}</h1>
<p>${counted(overall.posts, "post")} on ${counted(claims.length, "claim")}. Data: ${named(report.data)}.
Model: ${named(models) || "not named in the data"}.</p>
<nav aria-label="Sections">${sections.slice(1).map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}</nav></header>
<main>${sections.map(({ id, title, body }) => html`<section id="${id}"><h2>${title}</h2>\n${body}</section>\n`)}</main>
<script type="application/json" id="data">${new Html(scriptJson(data))}</script>
<script type="module">${new Html(script)}</script>
</html>
`.markup;
}

/** One HTML file that needs no other, under 5 MB. */
export async function renderPage(summary: Summary, options: PageOptions): Promise<string> {
  const { report } = summary;
  // A browser hashes a script with its line ends as "\n".
  const script = (await readFile(packagePath("dist/report/page/script.js"), "utf8")).replaceAll("\r\n", "\n");
  const first = overview(report);
  const last = method(report);
  const analyses = [byTheme, overTime, emotionsAndPremises, accuracy].map((section) => section(report));
  for (let part = 1; ; part /= 2) {
    const most = Math.ceil(ROOM.claims * part);
    const posts = options.posts === false ? [] : postsWithin(summary, most, ROOM.postBytes * part);
    const sections = [first, ...analyses, postsToRead(summary, posts), allClaims(report, most), last];
    const data = {
      stanceNames: STANCE_NAMES,
      tables: tablesOf(abridged(report, most)),
      posts,
      labelHeader: LABEL_HEADER,
    };
    const page = pageOf(
      report,
      sections.filter((section) => section !== undefined),
      data,
      script,
      options.title,
    );
    if (Buffer.byteLength(page) <= MOST_BYTES || most === 1) return page;
  }
}
