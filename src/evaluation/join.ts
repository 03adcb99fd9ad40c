import { InputError } from "../base/errors.js";
import { groupBy } from "../base/lists.js";
import { quoted } from "../base/wording.js";
import { duplicateKey } from "../posts/checks.js";
import type { Post, PredictedPost } from "../posts/types.js";
import type { Judged } from "./metrics.js";
import { LABELS, labelOf, probabilityOf, type Task } from "./tasks.js";

/** Gives each labelled post its prediction, by id and claim. Repeats are matched in their order. */
export function joinPredictions(
  posts: readonly Post[],
  predictions: readonly PredictedPost[],
  name: string,
  task: Task = "stance",
): Judged[] {
  const byClaim = [posts, predictions].every((rows) => rows.some(({ claim }) => claim !== undefined));
  const keyOf = ({ id, claim = "" }: Post): string => (byClaim ? `${duplicateKey(claim)}\n${id}` : String(id));
  const predicted = groupBy(predictions, keyOf);

  return [...groupBy(posts, keyOf)].flatMap(([key, repeats]) => {
    const [rows, labelled] = [predicted.get(key) ?? [], repeats.filter((post) => labelOf(post, task))];
    if (labelled.length === 0) return [];
    // The predictions may have been made for all the posts, or for the labelled ones alone.
    const matched = rows.length === labelled.length ? labelled : repeats;
    const fault = (cause: string): InputError => {
      const [{ id, claim }] = repeats;
      const post = `post ${quoted(id)}${claim ? ` on ${quoted(claim)}` : ""}`;
      return new InputError(`${name} has ${cause} for ${post}. Run predict on the file that is being scored.`);
    };
    if (rows.length !== matched.length)
      throw fault(rows.length === 0 ? "no row" : `${rows.length} rows, not ${matched.length},`);
    return matched.flatMap((post, at) => {
      const [truth, label] = [labelOf(post, task), labelOf(rows[at], task)];
      if (!truth) return [];
      if (!label || !LABELS[task].some((known) => known === label)) throw fault(`no ${task}`);
      return {
        claim: post.claim ?? rows[at].claim ?? "",
        truth,
        predicted: label,
        confidence: probabilityOf(rows[at], label),
      };
    });
  });
}
