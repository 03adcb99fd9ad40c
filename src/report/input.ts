import { InputError } from "../base/errors.js";
import type { OnProgress } from "../base/progress.js";
import { counted } from "../base/wording.js";
import { type Files, streamPredicted } from "../posts/read.js";
import type { PredictedPost, ReadOptions } from "../posts/types.js";
import type { Predicted } from "./counts.js";

/** Stands in where a file names no claim. */
export const NO_CLAIM = "(no claim named)";

export interface InputOptions extends Omit<ReadOptions, "texts" | "ignoreLabels"> {
  onProgress?: OnProgress;
}

/** The rows that have a stance, a batch at a time. `onCaution` is told of the others. `see` gets every row as read. */
export async function* predictionsOf(
  files: Files,
  options: InputOptions,
  onCaution = options.onWarning,
  see?: (row: PredictedPost) => void,
): AsyncGenerator<Predicted[]> {
  let done = 0;
  let blank = 0;
  const progress = (total?: number): void => options.onProgress?.({ task: "Reading", unit: "rows", done, total });
  progress();
  for await (const rows of streamPredicted(files, options)) {
    const predicted = rows.filter((row, at): row is Predicted => {
      see?.(row);
      row.id ||= String(done + at + 1);
      row.claim ??= NO_CLAIM;
      return row.stance !== undefined;
    });
    done += rows.length;
    blank += rows.length - predicted.length;
    yield predicted;
    progress();
  }
  progress(done);
  if (blank === done) {
    const wayOut = 'Give the file that "stancegraph predict" wrote, or name the column with --stance-column.';
    throw new InputError(`${[files].flat().join(", ")}: no row has a stance. ${wayOut}`);
  }
  if (blank > 0) onCaution?.(`Left out for having no predicted label: ${counted(blank, "row")}.`);
}
