import { BYTE_ORDER_MARK, delimitedLines } from "../posts/output/delimited.js";
import type { Cell } from "../posts/output/grid.js";
import { STANCES } from "../posts/types.js";
import type { Group, Report, Shares } from "./types.js";

type Line = Record<string, Cell>;

const rounded = (value?: number): Cell => (value === undefined ? null : Number(value.toFixed(6)));

function shareCells(shares: Shares): Line {
  const cells = STANCES.flatMap((stance) =>
    (["count", "share", "low", "high"] as const).map((name) => [`${stance}_${name}`, rounded(shares[stance][name])]),
  );
  return Object.fromEntries(cells);
}

function groupCells({ posts, sampled, corrected, scores, ...shares }: Group): Line {
  const f1 = { accept_f1: rounded(scores?.acceptF1), reject_f1: rounded(scores?.rejectF1) };
  return { posts, ...shareCells(shares), sampled, corrected, true_labels: scores?.posts ?? 0, ...f1 };
}

const TABLES = {
  overall: ({ overall }) => [groupCells(overall)],
  claims: ({ claims }) => claims.map((group) => ({ claim: group.claim, ...groupCells(group) })),
  themes: ({ themes }) => themes.map((group) => ({ theme: group.theme, ...groupCells(group) })),
  concerns: ({ concerns }) =>
    concerns.map(({ theme, concern, ...group }) => ({ theme, concern, ...groupCells(group) })),
  "over-time": ({ overTime }) =>
    (overTime?.series ?? []).flatMap(({ name, periods }) => periods.map((period) => ({ series: name, ...period }))),
  emotions: ({ emotions }) => emotions.map(({ emotion, ...shares }) => ({ emotion, ...shareCells(shares) })),
  premises: ({ premises }) => (premises ? [shareCells(premises)] : []),
  confusion: ({ overall }) =>
    (overall.scores?.confusion ?? []).map((row, truth) => ({
      true_stance: STANCES[truth],
      ...Object.fromEntries(row.map((count, at) => [`predicted_${STANCES[at]}`, count])),
    })),
} satisfies Record<string, (report: Report) => Line[]>;

export type TableName = keyof typeof TABLES;
export const TABLE_NAMES = Object.keys(TABLES) as TableName[];

/** Each table that has rows, as CSV. */
export function tablesOf(report: Report): Partial<Record<TableName, string>> {
  const tables = TABLE_NAMES.flatMap((name) => {
    const lines: Line[] = TABLES[name](report);
    if (lines.length === 0) return [];
    return [[name, BYTE_ORDER_MARK + delimitedLines([Object.keys(lines[0]), ...lines.map(Object.values)])]];
  });
  return Object.fromEntries(tables);
}
