export { type FetchedData, getData } from "./datasets/get.js";
export type { ProgressEvent } from "./encoder/types.js";
export { BackendError, InputError, ResourceError } from "./engine/errors.js";
export type { Evaluation } from "./evaluation/metrics.js";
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
export { type CompareOptions, type Comparison, compare } from "./systems/compare/index.js";
export { type EvaluateOptions, evaluate } from "./systems/evaluate.js";
export type { PostSource } from "./systems/input.js";
export type { ModelInfo } from "./systems/manifest.js";
export { type LearnOptions, loadModel, loadNliModel, type Model } from "./systems/model.js";
export type { PredictOptions } from "./systems/predict.js";
export type { Prediction } from "./systems/stream.js";
export type { Evidence, Learned, RunOptions } from "./systems/system.js";
export { type TrainOptions, train } from "./systems/train.js";
