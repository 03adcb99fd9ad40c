// The API. Its functions hand their options on to one another, so it is here that unknown ones are noticed.

import { type OptionNames, optionNames, warnUnknown } from "./base/unused-options.js";
import * as comparing from "./model/compare/index.js";
import * as evaluating from "./model/evaluate.js";
import * as exporting from "./model/export.js";
import * as models from "./model/model.js";
import { INPUT_OPTIONS, PREDICT_OPTIONS, RUN_OPTIONS } from "./model/option-names.js";
import * as training from "./model/train.js";
import * as posts from "./posts/index.js";
import { LAYOUT_OPTIONS, READ_OPTIONS } from "./posts/option-names.js";
import * as reports from "./report/index.js";
import * as searching from "./search/index.js";
import * as services from "./service/index.js";

export { BackendError, InputError, ResourceError } from "./base/errors.js";
export type { ProgressEvent } from "./base/progress.js";
export { type FetchedData, getData } from "./datasets/get.js";
export type { Evaluation } from "./evaluation/metrics.js";
export type { CompareOptions, Comparison } from "./model/compare/index.js";
export type { EvaluateOptions } from "./model/evaluate.js";
export type { ExportOptions } from "./model/export.js";
export type { PostSource } from "./model/input.js";
export type { ModelInfo } from "./model/manifest.js";
export type { LearnOptions, Model } from "./model/model.js";
export type { PredictOptions } from "./model/predict.js";
export type { Prediction } from "./model/stream.js";
export type { TrainOptions } from "./model/train.js";
export { type PrepareOptions, type PrepareReport, toRow, writeRows } from "./posts/index.js";
export { type Claim, type Post, type ReadOptions, STANCES, type Stance } from "./posts/types.js";
export type { DrawOptions, Report, ReportOptions } from "./report/index.js";
export type { Match, SearchOptions } from "./search/index.js";
export type { ClusterOptions, ServeOptions, Server, ShardWorker, WorkerOptions } from "./service/index.js";
export type { Evidence, Learned, RunOptions } from "./systems/system.js";

type Call = (...given: never[]) => unknown;
type Last<List extends unknown[]> = Required<List> extends [...unknown[], infer Item] ? Item : never;

/** The same function, which warns of an option in its last argument that is not among `names`. */
function taking<Given extends Call>(call: Given, names: OptionNames<Last<Parameters<Given>>>): Given {
  const checked: Call = (...given) => {
    warnUnknown(call.name, given.at(-1), names);
    return call(...given);
  };
  return Object.defineProperty(checked, "name", { value: call.name }) as Given;
}

const { encodings: _, ...RUNNING } = RUN_OPTIONS;
const TRAINING = {
  ...INPUT_OPTIONS,
  ...RUNNING,
  ...optionNames("task", "preset", "encoder", "seed", "epochs", "rate", "dev", "checkpoints", "lexicon"),
  ...optionNames("ke", "dim", "maxChain", "chains", "keepText", "postOnly", "loss"),
};
const REPORTING = { ...LAYOUT_OPTIONS, ...optionNames("claims", "skipBroken", "out", "onProgress", "onWarning") };
const REDIS = optionNames("redis", "redisPassword", "model");

export const train = taking(training.train, { ...TRAINING, ...optionNames("system", "out", "encodings") });
export const compare = taking(comparing.compare, {
  ...TRAINING,
  ...optionNames("systems", "test", "seeds", "work", "keepModels", "onRun"),
});
export const loadModel = taking(models.loadModel, RUN_OPTIONS);
export const loadNliModel = taking(models.loadNliModel, { ...RUN_OPTIONS, encoder: true });
export const exportModel = taking(exporting.exportModel, optionNames("out"));
export const evaluate = taking(evaluating.evaluate, {
  ...INPUT_OPTIONS,
  ...RUN_OPTIONS,
  ...optionNames("task", "model", "predictions"),
});

export const readPosts = taking(posts.readPosts, READ_OPTIONS);
export const streamPosts = taking(posts.streamPosts, READ_OPTIONS);
export const readClaims = taking(posts.readClaims, optionNames("skipBroken", "onWarning"));
export const prepare = taking(posts.prepare, {
  ...READ_OPTIONS,
  ...optionNames("out", "votes", "voteColumns", "weakLabels", "minLength", "dropDuplicates", "sample", "seed"),
  ...optionNames("removeUrls", "removeMentions", "removeHashtags", "emojiToWords", "onRead"),
});
export const search = taking(searching.search, {
  ...READ_OPTIONS,
  ...optionNames("method", "top", "candidates", "encoder", "layer", "device", "precision", "threads", "onProgress"),
});

export const report = taking(reports.report, {
  ...REPORTING,
  ...optionNames("csv", "taxonomy", "sample", "truth", "title", "modelName", "posts"),
});
export const drawSample = taking(reports.drawSample, { ...REPORTING, ...optionNames("size", "leastSure", "seed") });

export const serve = taking(services.serve, {
  ...RUN_OPTIONS,
  ...optionNames("host", "port", "token", "claims", "emotion", "maxBody", "maxRows", "maxQueue", "onReload"),
});
export const predictOnCluster = taking(services.predictOnCluster, {
  ...PREDICT_OPTIONS,
  ...RUN_OPTIONS,
  ...REDIS,
  ...optionNames("encoder", "shared", "shardSize"),
});
export const startWorker = taking(services.startWorker, {
  ...REDIS,
  ...optionNames("backend", "threads", "device", "encodings", "lockSeconds", "onShard", "onProgress", "onWarning"),
});
