import { checkOptions } from "../base/arguments.js";
import { InputError } from "../base/errors.js";
import { warnUnused } from "../base/unused-options.js";
import { counted, figure, listed } from "../base/wording.js";
import { checkName } from "../engine/check.js";
import { joinPredictions } from "../evaluation/join.js";
import { type Evaluation, type Judged, measure } from "../evaluation/metrics.js";
import { LABELS, type Label, labelOf, probabilityOf, TASKS, type Task } from "../evaluation/tasks.js";
import { checkConflicts } from "../posts/checks.js";
import { IdColumns } from "../posts/join/id-columns.js";
import { readSide, readWithTexts } from "../posts/read.js";
import type { Post, PredictedPost } from "../posts/types.js";
import type { RunOptions } from "../systems/system.js";
import {
  type InputOptions,
  isFiles,
  labelledPosts,
  nameOf,
  type PostSource,
  postsOf,
  reportUnlabelled,
  warnUnusedWithLabels,
  withClaimsRead,
  withGivenClaim,
} from "./input.js";
import { loadModel, type Model } from "./model.js";

export interface EvaluateOptions<T extends Task = Task> extends InputOptions, RunOptions {
  /** What to score. Default: what the model or the rows predict. */
  task?: T;
  /** A model, or its folder. */
  model?: Model | string;
  /** Rows that were predicted earlier, or their file. */
  predictions?: readonly PredictedPost[] | string;
}

/** Rows carry their input's labels along, so scoring the task that was not predicted would find no mistake. */
function taskFor({ task }: EvaluateOptions, predicted: readonly Task[], name: string): Task {
  if (task === undefined) return predicted[0] ?? "stance";
  checkName("task", task, TASKS);
  if (predicted.length === 0 || predicted.includes(task)) return task;
  throw new InputError(`${name} predicts ${predicted[0]}, not ${task}. Use a model trained with --task ${task}.`);
}

async function judgeModel(source: PostSource, model: Model, options: EvaluateOptions): Promise<Judged[]> {
  const { onProgress, onWarning } = options;
  const task = taskFor(options, [model.task], "The model");
  const posts = await labelledPosts(source, { ...options, task }, model.claims);
  const conflicts = checkConflicts(posts);
  const seen = posts.filter(model.wasTrainedOn).map(({ id }) => id);
  if (conflicts) onWarning?.(conflicts);
  if (seen.length > 0) {
    onWarning?.(
      `The model has been trained on ${figure(seen.length)} of the ${counted(posts.length, "post")}, such as the ids ${listed(seen.slice(0, 3))}. New posts would score lower.`,
    );
  }
  const rows = await model.predict(posts, { onProgress, onWarning });
  return rows.map((row, at) => {
    const [truth, predicted] = [posts[at], row].map((post) => labelOf(post, task) as Label);
    return { claim: row.claim, truth, predicted, confidence: probabilityOf(row, predicted) };
  });
}

/** A post without an id has an empty one, as its place says nothing of which prediction is its own. */
async function truePosts(source: PostSource, options: InputOptions): Promise<Post[]> {
  if (isFiles(source)) return options.texts ? readWithTexts(source, options.texts, options) : readSide(source, options);
  return (await postsOf(source, options)).map((post, at) => (source[at].id == null ? { ...post, id: "" } : post));
}

async function judgePredictions(
  source: PostSource,
  given: readonly PredictedPost[] | string,
  options: EvaluateOptions,
): Promise<Judged[]> {
  const { claims, labels, skipBroken, onWarning } = options;
  const ids = new IdColumns(options);
  const posts = await withGivenClaim((reading) => truePosts(source, ids.reading("labels", reading)), options);
  const [name, rows] =
    typeof given === "string"
      ? [given, await readSide(given, ids.reading("rows", { claims, labels, skipBroken, onWarning }))]
      : ["The list of predictions", given];
  const names = { labels: nameOf(source), rows: name };
  ids.check(names);
  const predicted = TASKS.filter((one) => rows.some((row) => probabilityOf(row, LABELS[one][0]) !== undefined));
  const task = taskFor(options, predicted, name);
  warnUnusedWithLabels(options, task);
  reportUnlabelled(source, posts.length, posts.filter((post) => labelOf(post, task)).length, { ...options, task });
  return joinPredictions(posts, rows, { names, task, onWarning });
}

/** Scores a model, or predictions made earlier, against the posts that have a label. */
export async function evaluate<T extends Task = "stance">(
  source: PostSource,
  options: EvaluateOptions<T> = {},
): Promise<Evaluation<T>> {
  checkOptions(options);
  const { model, predictions } = options;
  if (typeof model !== "string") {
    const reason = model === undefined ? "no model runs" : "the model is loaded already";
    warnUnused(options, ["backend", "threads", "parses", "encodings"], reason);
  }
  if (predictions !== undefined && model === undefined)
    return measure(await judgePredictions(source, predictions, await withClaimsRead(options)));
  if (model === undefined || predictions !== undefined) throw new InputError("Give one of --model and --predictions.");
  if (typeof model !== "string") return measure(await judgeModel(source, model, options));
  const loaded = await loadModel(model, options);
  return measure(await judgeModel(source, loaded, options).finally(loaded.close));
}
