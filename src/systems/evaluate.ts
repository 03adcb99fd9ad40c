import { InputError } from "../engine/errors.js";
import { joinPredictions } from "../evaluation/join.js";
import { type Evaluation, type Judged, measure } from "../evaluation/metrics.js";
import { checkConflicts } from "../posts/checks.js";
import { readPredictions } from "../posts/read.js";
import type { PredictedPost } from "../posts/types.js";
import { counted, figure, listed } from "../posts/wording.js";
import { type InputOptions, labelledPosts, type PostSource, postsOf, reportUnlabelled } from "./input.js";
import { loadModel, type Model } from "./model.js";
import type { RunOptions } from "./system.js";

export interface EvaluateOptions extends InputOptions, RunOptions {
  /** A model, or its folder. */
  model?: Model | string;
  /** Rows that were predicted earlier, or their file. */
  predictions?: readonly PredictedPost[] | string;
}

async function judgeModel(source: PostSource, model: Model, options: EvaluateOptions): Promise<Judged[]> {
  const { onProgress, onWarning } = options;
  const posts = await labelledPosts(source, options, model.claims);
  const [conflicts, seen] = [checkConflicts(posts), posts.filter(model.wasTrainedOn).map(({ id }) => id)];
  if (conflicts) onWarning?.(conflicts);
  if (seen.length > 0) {
    onWarning?.(
      `The model has been trained on ${figure(seen.length)} of the ${counted(posts.length, "post")}, such as the ids ${listed(seen.slice(0, 3))}. New posts would score lower.`,
    );
  }
  const rows = await model.predict(posts, { onProgress, onWarning });
  return rows.map(({ claim, stance, probabilities }, at) => ({
    claim,
    truth: posts[at].stance,
    predicted: stance,
    confidence: probabilities[stance],
  }));
}

async function judgePredictions(
  source: PostSource,
  given: readonly PredictedPost[] | string,
  options: EvaluateOptions,
): Promise<Judged[]> {
  const { claims, labels, skipBroken, onWarning } = options;
  const posts = await postsOf(source, options);
  reportUnlabelled(source, posts.length, posts.filter(({ stance }) => stance).length, options);
  if (typeof given !== "string") return joinPredictions(posts, given, "The list of predictions");
  return joinPredictions(posts, await readPredictions(given, { claims, labels, skipBroken, onWarning }), given);
}

/** Scores a model, or predictions made earlier, against the posts that have a stance. */
export async function evaluate(source: PostSource, options: EvaluateOptions = {}): Promise<Evaluation> {
  const { model, predictions } = options;
  if (predictions !== undefined && model === undefined)
    return measure(await judgePredictions(source, predictions, options));
  if (model === undefined || predictions !== undefined) throw new InputError("Give one of --model and --predictions.");
  if (typeof model !== "string") return measure(await judgeModel(source, model, options));
  const loaded = await loadModel(model, options);
  return measure(await judgeModel(source, loaded, options).finally(loaded.close));
}
