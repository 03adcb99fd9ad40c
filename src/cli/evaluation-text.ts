import type { Evaluation } from "../evaluation/metrics.js";
import { LABELS, type Task } from "../evaluation/tasks.js";
import { STANCE_NAMES } from "../posts/types.js";
import { formatCount } from "./progress.js";
import { excerpt, formatTable } from "./table.js";

export const LABEL_NAMES = { ...STANCE_NAMES, premise: "Premise", noPremise: "No Premise" };

export const figure = (value: number): string => value.toFixed(3);

/** The paper's table, each claim's F1, the confusion matrix, and the headline scores with their intervals. */
export function formatEvaluation(ofTask: Evaluation | Evaluation<"premise"> | Evaluation<Task>): string {
  const evaluation = ofTask as Evaluation<Task>;
  const { task, posts, macro, claims, confusion, intervals, calibrationError } = evaluation;
  const labels = LABELS[task];
  const [first, second] = LABELS[task];
  const scores = formatTable([
    [`${formatCount(posts)} posts`, "Precision", "Recall", "F1"],
    ...Object.entries({
      [LABEL_NAMES[first]]: evaluation[first],
      [LABEL_NAMES[second]]: evaluation[second],
      Mean: macro,
    }).map(([name, { precision, recall, f1 }]) => [name, ...[precision, recall, f1].map(figure)]),
  ]);
  const byClaim = formatTable([
    ["Claim", "Posts", `${LABEL_NAMES[first]} F1`, `${LABEL_NAMES[second]} F1`, "Mean"],
    ...claims.map((row) => [
      excerpt(row.claim, 60),
      formatCount(row.posts),
      ...[row[`${first}F1`], row[`${second}F1`], row.macroF1].map(figure),
    ]),
  ]);
  const matrix = formatTable([
    ["True \\ predicted", ...labels.map((label) => LABEL_NAMES[label])],
    ...labels.map((truth) => [LABEL_NAMES[truth], ...Object.values(confusion[truth]).map(formatCount)]),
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
