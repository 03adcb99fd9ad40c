export type { OnProgress, ProgressEvent } from "../base/progress.js";
export { type EncoderOptions, openEncoder } from "./encoder.js";
export { DEFAULT_ENCODER } from "./hub/names.js";
export { type EncoderStatus, encoderStatus } from "./hub/status.js";
export type { Encoded, Encoder, EncoderInput, Output, Precision } from "./types.js";
