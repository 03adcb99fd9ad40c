export { BackendError, InputError, ResourceError } from "./base/errors.js";
export type { ProgressEvent } from "./base/progress.js";
export { type FetchedData, getData } from "./datasets/get.js";
export type { Evaluation } from "./evaluation/metrics.js";
export { type CompareOptions, type Comparison, compare } from "./model/compare/index.js";
export { type EvaluateOptions, evaluate } from "./model/evaluate.js";
export type { PostSource } from "./model/input.js";
export type { ModelInfo } from "./model/manifest.js";
export { type LearnOptions, loadModel, loadNliModel, type Model } from "./model/model.js";
export type { PredictOptions } from "./model/predict.js";
export type { Prediction } from "./model/stream.js";
export { type TrainOptions, train } from "./model/train.js";
export {
  type PrepareOptions,
  type PrepareReport,
  prepare,
  readClaims,
  readPosts,
  streamPosts,
  toRow,
  writeRows,
} from "./posts/index.js";
export { type Claim, type Post, type ReadOptions, STANCES, type Stance } from "./posts/types.js";
export { type DrawOptions, drawSample, type Report, type ReportOptions, report } from "./report/index.js";
export { type Match, type SearchOptions, search } from "./search/index.js";
export * from "./service/index.js";
export type { Evidence, Learned, RunOptions } from "./systems/system.js";
