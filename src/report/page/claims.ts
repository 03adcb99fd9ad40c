// The sections on claims: the first screen, and the table of them all.

import { counted, figure } from "../../base/wording.js";
import { STANCE_NAMES, STANCES, type Stance } from "../../posts/types.js";
import { FEWEST_TO_CORRECT } from "../counts.js";
import type { Group, Report } from "../types.js";
import { basis, card, cards, csvButton, firstOf, type Section, SHARE_NOTE, shareBar, stanceRow } from "./blocks.js";
import { barChart } from "./charts.js";
import { type Html, html } from "./html.js";
import { interval, percent, shown } from "./text.js";

const LEADERS = 5;

function trust({ sample, overall, claims }: Report): Html {
  if (![overall, ...claims].some(({ corrected }) => corrected)) {
    const tooSmall = sample && `The sample has only ${counted(overall.sampled, "post")}, too few to correct them. `;
    return html`<strong>These shares are the model’s.</strong> ${tooSmall}The 95% intervals allow for the number of
posts alone. They leave out the model’s mistakes, which can be far larger, and how the posts were collected. A labelled
random sample corrects for the mistakes: see <a href="#method">Method</a>.`;
  }
  const left = claims.filter(({ corrected }) => !corrected).length;
  const rest = `Under ${FEWEST_TO_CORRECT} posts were labelled for ${figure(left)} of the claims, whose shares remain the
model’s and are marked “not corrected”.`;
  return html`<strong>Shares are corrected for the model’s mistakes</strong> by a random sample of
${counted(overall.sampled, "labelled post")}, and their 95% intervals allow for those mistakes. Counts are the model’s.
${left > 0 && rest}`;
}

function total({ overall }: Report, stance: Stance): Html {
  const { count } = overall[stance];
  const posts = overall.corrected ? `${figure(count)} by the model` : counted(count, "post");
  return html`<li class="${stance}">${STANCE_NAMES[stance]} <b>${percent(overall[stance])}</b>
<small><span>${interval(overall[stance])}</span> <span>${posts}</span></small></li>`;
}

function leaders({ claims, sample }: Report, stance: Stance, title: string): Html {
  // By the interval's lower end, so that one post out of one does not head the list.
  const ranked = claims.filter((claim) => claim[stance].share > 0).sort((a, b) => b[stance].low - a[stance].low);
  if (ranked.length === 0) return html`<figure><h3>${title}</h3><p>No post ${stance}s a claim.</p></figure>`;
  const rows = ranked.slice(0, LEADERS).map((group) => ({
    label: group.claim,
    aside: sample && basis(group, true),
    bars: [shareBar(group, stance, sample ? undefined : `${figure(group[stance].count)} of ${figure(group.posts)}`)],
  }));
  return card(title, "claims", barChart(rows, 1), `${SHARE_NOTE} Ranked by the interval’s lower end.`);
}

export function overview(report: Report): Section {
  const [first, second] = report.claims;
  const alone = (): Html => {
    const bars = STANCES.map((stance) => shareBar(first, stance));
    return card(first.claim, "claims", barChart(bars.map(stanceRow), 1), SHARE_NOTE);
  };
  const body = html`<ul class="totals">${STANCES.map((stance) => total(report, stance))}</ul>
<p class="notice">${trust(report)}</p>
${report.cautions.map((caution) => html`<p class="notice caution">${caution}</p>`)}
${cards(second ? [leaders(report, "accept", "Most accepted"), leaders(report, "reject", "Most rejected")] : alone())}`;
  return { id: "overview", title: "Overview", body };
}

function shareCell(group: Group, stance: Stance): Html {
  const { share, count } = group[stance];
  return html`<td class="${stance}" data-name="${STANCE_NAMES[stance]}" data-value="${share}"><b>${percent(group[stance])}</b>
<small>${interval(group[stance])} · ${figure(count)}</small><i style="width:${(100 * share).toFixed(1)}%"></i></td>`;
}

export function allClaims({ claims, sample }: Report, most: number): Section {
  const rows = claims.slice(0, most).map(
    (group) => html`<tr><th scope="row"><span dir="auto">${shown(group.claim)}</span>
${sample && html`<small>${basis(group, true)}</small>`}</th>
<td data-name="Posts" data-value="${group.posts}">${figure(group.posts)}</td>
${STANCES.map((stance) => shareCell(group, stance))}</tr>`,
  );
  const heads = ["Posts", ...Object.values(STANCE_NAMES)].map(
    (name, at) =>
      html`<th scope="col"${at === 0 && html` aria-sort="descending"`}><button data-sort>${name}</button></th>`,
  );
  const rest = firstOf(rows.length, claims.length, "claims");
  const body = html`<p class="lead"><span>${rest && `${rest}The options --csv and --json give them all. `}Each stance has its
share, its 95% interval and the model’s count of posts.</span> <span class="save">${csvButton("Claims", "claims")}</span></p>
<table class="claims"><thead><tr><th scope="col">Claim</th>${heads}</tr></thead><tbody>${rows}</tbody></table>`;
  return { id: "claims", title: "All claims", body };
}
