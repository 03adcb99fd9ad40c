import { InputError } from "../base/errors.js";
import { indexOfLargest } from "../base/lists.js";
import { PredictionJoin } from "../evaluation/join.js";
import { reportUnlabelled } from "../model/input.js";
import type { IdColumns } from "../posts/join/id-columns.js";
import { readSide } from "../posts/read.js";
import { type PredictedPost, type ReadOptions, STANCES, type Stance } from "../posts/types.js";
import { type Labelled, type Predicted, verdictOf } from "./counts.js";
import { NO_CLAIM } from "./input.js";

export type Joined = Labelled & { claim: string };

/** A file of true labels. It keeps the predictions for its own posts as they stream by, and no others. */
export interface LabelFile {
  see(row: PredictedPost): void;
  joined(): Joined[];
}

function isLikeliest({ stance, probabilities }: PredictedPost): boolean {
  return (
    probabilities !== undefined && stance === STANCES[indexOfLargest(STANCES.map((name) => probabilities[name] ?? 0))]
  );
}

/** A copy, as a slice of the file's text would keep its whole block in memory. */
function keep({ id, claim, text, stance, probabilities }: PredictedPost): PredictedPost {
  return structuredClone({ id, claim, text, stance, probabilities });
}

export async function readLabelFile(
  file: string,
  predictions: string,
  ids: IdColumns,
  options: ReadOptions,
): Promise<LabelFile> {
  // The other options describe the file of predictions.
  const { claims, labels, skipBroken, onWarning } = options;
  const posts = await readSide(file, ids.reading("labels", { claims, labels, skipBroken, onWarning }));
  const labelled = posts.filter(({ stance }) => stance);
  reportUnlabelled(file, posts.length, labelled.length, options);
  if (labelled.every(isLikeliest))
    throw new InputError(`${file} holds a model's labels. Give true ones, in a file without probabilities.`);

  const names = { labels: file, rows: predictions };
  const join = new PredictionJoin(posts, { names, task: "stance", keep, onWarning });
  return {
    see: (row) => join.see(row),
    joined() {
      ids.check(names);
      return join.pairs().map(({ post, row }) => ({
        ...verdictOf(row as Predicted),
        claim: row.claim ?? NO_CLAIM,
        truth: STANCES.indexOf(post.stance as Stance),
      }));
    },
  };
}
