// The sections that a report has only where its input allows.

import { groupBy } from "../../base/lists.js";
import { counted, figure } from "../../base/wording.js";
import { STANCE_NAMES, STANCES } from "../../posts/types.js";
import type { Group, Report, Scores } from "../types.js";
import {
  basis,
  card,
  cards,
  csvButton,
  firstOf,
  type Section,
  SHARE_NOTE,
  shareBar,
  stanceRow,
  traitBars,
} from "./blocks.js";
import { type Bar, type BarRow, barChart, timeChart } from "./charts.js";
import { type Html, html } from "./html.js";
import { percent, shown } from "./text.js";

const MOST = { themes: 20, concerns: 12, emotions: 12 };

export function byTheme({ themes, concerns, overall, sample }: Report): Section | undefined {
  if (themes.length === 0) return undefined;
  const largest = themes.slice(0, MOST.themes);
  const rest = firstOf(largest.length, themes.length, "themes");
  const size = (label: string, { posts }: Group): BarRow => ({
    label,
    bars: [{ value: posts, figures: `${counted(posts, "post")} · ${percent({ share: posts / overall.posts })}` }],
  });
  const stances = largest.map((group) => ({
    label: group.theme,
    aside: sample && basis(group, true),
    bars: STANCES.map((stance) => shareBar(group, stance)),
  }));
  const sizes = largest.map((group) => size(group.theme, group));
  const concernsOf = groupBy(concerns, ({ theme }) => theme);
  const details = largest.map(({ theme }) => {
    const all = concernsOf.get(theme) ?? [];
    const rows = all.slice(0, MOST.concerns).map((group) => size(group.concern, group));
    const note = firstOf(rows.length, all.length, "concerns");
    return rows.length > 0 && card(theme, "concerns", barChart(rows, concerns[0].posts), note);
  });
  const body = [
    cards(
      card("Posts by theme", "themes", barChart(sizes, themes[0].posts), rest),
      card("Stance by theme", "themes", barChart(stances, 1), [rest, SHARE_NOTE]),
    ),
    concerns.length > 0 && html`<h2>Concerns within each theme</h2>${cards(details)}`,
  ];
  return { id: "themes", title: "Themes", body };
}

export function overTime({ overTime: time }: Report): Section | undefined {
  if (!time) return undefined;
  const { unit, undated, series } = time;
  const charts = series.map(({ name, periods }) =>
    card(name, "over-time", timeChart(periods, unit, series[0].periods)),
  );
  const left = undated > 0 && ` Left out for having no date: ${counted(undated, "post")}.`;
  const body = html`<p class="lead">The model’s counts by ${unit}, in UTC. Each chart has its own scale.${left}</p>
${cards(charts)}`;
  return { id: "time", title: "Over time", body };
}

export function emotionsAndPremises({ emotions, premises }: Report): Section | undefined {
  const title = [emotions.length > 0 && "Emotions", premises && "Premises"].filter(Boolean).join(" and ");
  if (title === "") return undefined;
  const rows = emotions.slice(0, MOST.emotions).map((row) => ({ label: row.emotion, bars: traitBars(row) }));
  const highest = Math.max(...rows.flatMap(({ bars }) => bars.map(({ high = 0 }) => high)));
  const emotionNote = [
    firstOf(rows.length, emotions.length, "emotions"),
    "The share of each stance’s posts that show the emotion. Both are a model’s labels, not corrected.",
  ];
  const premiseNote = "The share of each predicted stance’s posts that give an argument, by the file’s premise column.";
  const body = cards(
    rows.length > 0 && card("Emotions by stance", "emotions", barChart(rows, highest), emotionNote),
    premises && card("Premises by stance", "premises", barChart(traitBars(premises).map(stanceRow), 1), premiseNote),
  );
  return { id: "emotions", title: title.replace("and P", "and p"), body };
}

function f1Row(label: string, { posts, acceptF1, rejectF1 }: Scores): BarRow {
  const bar = (stance: Bar["stance"], f1?: number): Bar => ({
    stance,
    value: f1 ?? 0,
    figures: f1?.toFixed(2) ?? "no posts",
  });
  return {
    label,
    aside: `${figure(posts)} with true labels`,
    bars: [bar("accept", acceptF1), bar("reject", rejectF1)],
  };
}

function confusionTable({ confusion }: Scores): Html {
  const names = Object.values(STANCE_NAMES);
  const highest = Math.max(...confusion.flat());
  const cell = (count: number): Html => html`<td style="--heat:${(count / highest).toFixed(2)}">${figure(count)}</td>`;
  return html`<figure><figcaption><h3>Confusion matrix</h3>
<span class="save">${csvButton("Confusion matrix", "confusion")}</span></figcaption>
<table class="confusion"><thead><tr><td></td>${names.map((name) => html`<th scope="col"><small>Predicted</small> ${name}</th>`)}</tr></thead>
<tbody>${confusion.map((row, at) => html`<tr><th scope="row"><small>True</small> ${names[at]}</th>${row.map(cell)}</tr>`)}</tbody>
</table></figure>`;
}

export function accuracy({ overall: { scores }, themes, claims, truth = "" }: Report): Section | undefined {
  if (!scores) return undefined;
  const noun = themes.length > 0 ? "theme" : "claim";
  const groups =
    themes.length > 0
      ? themes.map((it) => ({ ...it, name: it.theme }))
      : claims.map((it) => ({ ...it, name: it.claim }));
  const scored = groups.flatMap((group) => (group.scores ? f1Row(group.name, group.scores) : []));
  const rows = [...(scored.length > 1 ? [f1Row("All posts", scores)] : []), ...scored.slice(0, MOST.themes)];
  const note = [
    firstOf(MOST.themes, scored.length, `${noun}s`),
    "F1 is 1 where the model finds a stance’s posts and no others.",
  ];
  const body = html`<p class="lead">On ${counted(scores.posts, "post")} with true labels, from ${shown(truth)}.</p>
${cards(card(`F1 by ${noun}`, `${noun}s`, barChart(rows, 1), note), confusionTable(scores))}`;
  return { id: "accuracy", title: "Accuracy", body };
}
