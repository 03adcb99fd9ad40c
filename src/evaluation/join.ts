import { InputError } from "../base/errors.js";
import { describePost, Join, type JoinRules } from "../posts/join/index.js";
import type { Post, PredictedPost } from "../posts/types.js";
import type { Judged } from "./metrics.js";
import { LABELS, type Label, labelOf, probabilityOf, type Task } from "./tasks.js";

type Options = Pick<JoinRules<PredictedPost>, "names" | "keep" | "onWarning"> & { task: Task };

/** Finds the prediction for each labelled post, among rows that stream by. */
export class PredictionJoin extends Join<PredictedPost> {
  private readonly posts: readonly Post[];
  private readonly options: Options;

  constructor(posts: readonly Post[], options: Options) {
    const { task } = options;
    super(posts, {
      ...options,
      kind: "predictions",
      isLabelled: (post) => labelOf(post, task) !== undefined,
      agree: (one, other) => labelOf(one, task) === labelOf(other, task),
    });
    this.posts = posts;
    this.options = options;
  }

  /** Refuses a labelled post that has no prediction, as leaving it out would bias the score. */
  pairs(): { post: Post; row: PredictedPost }[] {
    const { names, task } = this.options;
    return this.matches().flatMap((row, at) => {
      const post = this.posts[at];
      if (!labelOf(post, task)) return [];
      if (row && LABELS[task].some((known) => known === labelOf(row, task))) return { post, row };
      const cause = row ? `has no ${task} in` : "is not among the predictions in";
      const wayOut = "Run predict on these posts, and leave their ids and texts unchanged.";
      throw new InputError(`${names.labels}: ${describePost(post)} ${cause} ${names.rows}. ${wayOut}`);
    });
  }
}

/** Gives each labelled post its prediction. */
export function joinPredictions(posts: readonly Post[], rows: readonly PredictedPost[], options: Options): Judged[] {
  const join = new PredictionJoin(posts, options);
  for (const row of rows) join.see(row);
  return join.pairs().map(({ post, row }) => {
    const [truth, predicted] = [post, row].map((one) => labelOf(one, options.task) as Label);
    return { claim: post.claim ?? row.claim ?? "", truth, predicted, confidence: probabilityOf(row, predicted) };
  });
}
