import { counted } from "../base/wording.js";
import { LABELS } from "../evaluation/tasks.js";
import type { Comparison, Part } from "../model/compare/index.js";
import type { SystemScores } from "../model/compare/standings.js";
import { figure, LABEL_NAMES } from "./evaluation-text.js";
import { formatCount } from "./progress.js";
import { excerpt, formatTable } from "./table.js";

type Rows = string[][];

/** How a kind of output writes each piece. `plain` keeps a user's text as text. */
export interface Style {
  plain(text: string): string;
  heading(text: string): string;
  table(rows: Rows): string;
}

export const TEXT: Style = { plain: (text) => text, heading: (text) => `== ${text}`, table: formatTable };

export const MARKDOWN: Style = {
  plain: (text) => text.replace(/[\\`*_[\]<>|~&$#@]|:(?=\/\/)|(?<=www)\./gi, "\\$&"),
  heading: (text) => `## ${text}`,
  table: ([head, ...rows]) =>
    [head, head.map((_, at) => (at === 0 ? "---" : "---:")), ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n"),
};

const MOST_CLAIMS = 48;
const LONGEST_NAME = 200;
const LONGEST_CLAIM = 60;
const LONGEST_COLUMN = 24;
const HEADLINES = { macroF1: "Macro F1", claimMeanF1: "Claim-mean F1" } as const;
const headlines = Object.keys(HEADLINES) as (keyof typeof HEADLINES)[];

const chance = (p: number): string => (p < 0.001 ? "under 0.001" : figure(p));

/** The headline scores, and each system's test against the one with the highest macro F1. */
function headlineRows({ systems, pairs }: Part): Rows {
  const best = systems.reduce((top, next) => (next.macroF1 > top.macroF1 ? next : top));
  const cells = (scores: SystemScores): string[] => {
    const pair = pairs.find(({ systems: two }) => [scores, best].every(({ system }) => two.includes(system)));
    return [
      ...headlines.flatMap((name) => [
        figure(scores[name]) + (scores.deviations ? ` ± ${figure(scores.deviations[name])}` : ""),
        scores.intervals[name].map(figure).join(" to "),
      ]),
      ...(pair && scores !== best ? [pair.p, pair.holm].map(chance) : ["best", ""]),
    ];
  };
  const head = [...headlines.flatMap((name) => [HEADLINES[name], "95% interval"]), "Wilcoxon p", "Holm p"];
  return [head, ...systems.map(cells)];
}

/** As in the LACRscore paper's table 3. */
function labelRows({ systems }: Part): Rows {
  const groups = [...LABELS[systems[0].task].slice(0, 2), "macro" as const];
  return [
    groups.flatMap((group) => [`${{ ...LABEL_NAMES, macro: "Macro" }[group]} F1`, "P", "R"]),
    ...systems.map((scores) =>
      groups.map((group) => scores[group]).flatMap(({ f1, precision, recall }) => [f1, precision, recall].map(figure)),
    ),
  ];
}

function formatPart(part: Part, style: Style): string[] {
  const { test, posts, systems } = part;
  const [{ claims, slices }] = systems;
  const plain = (text: string, length: number): string => style.plain(excerpt(text, length));
  const names = systems.map(({ system }) => plain(system, LONGEST_NAME));
  const bySystem = (rows: Rows): Rows => rows.map((row, at) => [["System", ...names][at], ...row]);
  const scores = systems.map((system) => system.claims.map(({ macroF1 }) => figure(macroF1)));
  const bySize = [...claims.keys()].sort((a, b) => claims[b].posts - claims[a].posts);
  const shown = new Set(bySize.slice(0, MOST_CLAIMS));
  // Few claims fit across the page, as in the SMM4H paper. Many go down it.
  const byClaim =
    claims.length <= Math.max(systems.length, 5)
      ? bySystem([claims.map(({ claim }) => plain(claim, LONGEST_COLUMN)), ...scores])
      : [
          ["Claim", "Posts", ...names],
          ...claims
            .map((row, at) => [
              plain(row.claim, LONGEST_CLAIM),
              formatCount(row.posts),
              ...scores.map((ofSystem) => ofSystem[at]),
            ])
            .filter((_, at) => shown.has(at)),
        ];
  const title = `${plain(test, LONGEST_NAME)}: ${counted(posts, "post")} on ${counted(claims.length, "claim")}`;
  return [
    style.heading(`${title} ${part.claims === "seen" ? "seen" : "never seen"} in training`),
    style.table(bySystem(headlineRows(part))),
    `Each p is against the best system, pairing the macro F1 of ${counted(slices.length, "slice")} of the posts.`,
    style.table(bySystem(labelRows(part))),
    `Macro F1 by claim${shown.size < claims.length ? `, for the ${shown.size} largest (JSON has all)` : ""}:`,
    style.table(byClaim),
  ];
}

/** Both papers' tables, for each part of the test posts. */
export function formatComparison({ parts, systems }: Comparison, style: Style): string {
  const seeds = Math.max(...systems.map((system) => system.seeds.length));
  const note = seeds > 1 ? [`Scores are means over ${seeds} seeds, ± their standard deviation.`] : [];
  return `${[...parts.flatMap((part) => formatPart(part, style)), ...note].join("\n\n")}\n`;
}
