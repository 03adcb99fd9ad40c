import type { Evaluation } from "../evaluation/metrics.js";
import { STANCES } from "../posts/types.js";
import { formatCount } from "./progress.js";
import { excerpt, formatTable } from "./table.js";

export const STANCE_NAMES = { accept: "Accept", reject: "Reject", none: "No Stance" };

const figure = (value: number): string => value.toFixed(3);

/** The paper's table, each claim's F1, the confusion matrix, and the headline scores with their intervals. */
export function formatEvaluation(evaluation: Evaluation): string {
  const { posts, accept, reject, macro, claims, confusion, intervals, calibrationError } = evaluation;
  const scores = formatTable([
    [`${formatCount(posts)} posts`, "Precision", "Recall", "F1"],
    ...Object.entries({ Accept: accept, Reject: reject, Mean: macro }).map(([name, { precision, recall, f1 }]) => [
      name,
      ...[precision, recall, f1].map(figure),
    ]),
  ]);
  const byClaim = formatTable([
    ["Claim", "Posts", "Accept F1", "Reject F1", "Mean"],
    ...claims.map((row) => [
      excerpt(row.claim, 60),
      formatCount(row.posts),
      ...[row.acceptF1, row.rejectF1, row.macroF1].map(figure),
    ]),
  ]);
  const matrix = formatTable([
    ["True \\ predicted", ...Object.values(STANCE_NAMES)],
    ...STANCES.map((truth) => [STANCE_NAMES[truth], ...Object.values(confusion[truth]).map(formatCount)]),
  ]);
  const headline = formatTable([
    ...(["macroF1", "claimMeanF1"] as const).map((name) => [
      name,
      figure(evaluation[name]),
      `95% interval ${intervals[name].map(figure).join(" to ")}`,
    ]),
    ...(calibrationError === undefined ? [] : [["Calibration error", figure(calibrationError)]]),
  ]);
  return [scores, byClaim, matrix, headline].join("\n\n");
}
