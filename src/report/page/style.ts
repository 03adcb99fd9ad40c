import { COLOURS } from "./charts.js";

const stanceColours = Object.entries(COLOURS).map(([stance, colour]) => `.${stance} { --stance: ${colour} }`);

export const STYLE = `
:root { --ink: #1c2430; --soft: #566170; --rule: #dde1e6; --link: #005a8e; color-scheme: only light }
${stanceColours.join("\n")}
* { box-sizing: border-box; print-color-adjust: exact }
[hidden] { display: none !important }
body { max-width: 1040px; margin: 0 auto; padding: 20px 16px 48px; color: var(--ink); background: white;
  font: 15px/1.45 system-ui, Helvetica, Arial, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 26px; line-height: 1.2 }
h2 { margin: 36px 0 10px; font-size: 20px }
h3 { margin: 0; font-size: 15px }
p { margin: 6px 0 }
a { color: var(--link) }
small, .note, .lead, header p { color: var(--soft) }
small, .note { font-size: 13px; font-weight: 400 }
code { font-size: 13px }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px }
nav { display: flex; flex-wrap: wrap; gap: 4px 18px; padding: 2px 0 10px; border-bottom: 1px solid var(--rule) }
button, select, input { padding: 6px 10px; border: 1px solid #8792a0; border-radius: 5px; background: white;
  color: inherit; font: inherit }
button { cursor: pointer }
.lead, figcaption { display: flex; justify-content: space-between; align-items: baseline; gap: 12px; margin-bottom: 10px }
.save { display: flex; flex: none; gap: 6px }
.save button { padding: 3px 8px; border-color: var(--rule); color: var(--link); font-size: 12px }

#overview > h2 { position: absolute; clip-path: inset(50%) }
.totals { display: grid; grid-template-columns: repeat(3, 1fr); gap: 16px; margin: 16px 0; padding: 0; list-style: none }
.totals li { padding-left: 10px; border-left: 6px solid var(--stance) }
.totals b { display: block; font-size: 28px; line-height: 1.15 }
.totals span { display: inline-block; margin-right: 8px }
.notice { margin: 0 0 14px; padding: 8px 12px; border-radius: 6px; background: #f1f3f5; font-size: 14px }
.caution { background: #fff1d0; font-weight: 600 }

.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 340px), 1fr)); gap: 16px; align-items: start }
@media (min-width: 760px) { .cards { grid-template-columns: 1fr 1fr } }
figure { margin: 0; padding: 12px 16px; border: 1px solid var(--rule); border-radius: 8px; break-inside: avoid }
figure svg { width: 100% }
.note { margin: 0 }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th { text-align: left }
.claims tr { border-bottom: 1px solid var(--rule); break-inside: avoid }
.claims th, .claims td { padding: 7px 16px 7px 0; vertical-align: top }
.claims tbody th { font-weight: 400 }
.claims th small { display: block }
.claims td { white-space: nowrap }
.claims td[class] { width: 17% }
.claims i { display: block; height: 5px; background: var(--stance) }
.claims thead button { padding: 0; border: 0; white-space: nowrap }
[aria-sort=descending] button::after { content: " ↓" }
[aria-sort=ascending] button::after { content: " ↑" }
.confusion { table-layout: fixed }
.confusion small { display: block }
.confusion td, .confusion thead th { padding: 10px 2px; text-align: center }
.confusion tbody td { border: 2px solid white; background: rgb(102 120 140 / calc(0.04 + 0.5 * var(--heat))) }

.filters { display: grid; grid-template-columns: 1fr 3fr 1fr 2fr; gap: 10px; margin-bottom: 10px }
.filters label { min-width: 0; color: var(--soft); font-size: 13px }
.filters select, .filters input { display: block; width: 100%; height: 36px; color: var(--ink); font-size: 15px; text-overflow: ellipsis }
#list { margin: 0; padding: 0; list-style: none }
#list > li { margin-bottom: 14px; padding-left: 12px; border-left: 5px solid var(--stance); break-inside: avoid }
#list ul { display: flex; flex-wrap: wrap; gap: 0 28px; margin: 0; padding-left: 18px; color: var(--soft); font-size: 13px }
.about { margin: 0; font-size: 13px }
.about span { margin-left: 6px; color: var(--soft) }
blockquote { margin: 2px 0; white-space: pre-line }
#method p { max-width: 75ch }

@media screen and (max-width: 700px) {
  figure { padding: 10px 0; border-width: 1px 0 0; border-radius: 0 }
  .filters { grid-template-columns: 1fr 1fr }
  .totals { gap: 8px }
  .claims tr { display: grid; grid-template-columns: 3fr 4fr 4fr 4fr }
  .claims tr > :first-child { grid-column: 1 / -1; padding-bottom: 0 }
  .claims thead th:first-child { display: none }
  .claims th, .claims td, .claims td[class] { width: auto; padding-right: 8px; white-space: normal }
  .claims td::before { content: attr(data-name); display: block; color: var(--soft); font-size: 12px }
  .claims td small { display: block; font-size: 12px }
}
@page { margin: 14mm }
@media print {
  body { padding: 0; font-size: 12px }
  small, .note, .notice, .about, #list ul { font-size: 11px }
  nav, .save, .filters, #more, #label { display: none }
  .cards { grid-template-columns: 1fr 1fr }
  h2, .lead { break-after: avoid }
}
`;
