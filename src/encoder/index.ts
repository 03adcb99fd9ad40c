export type { OnProgress, ProgressEvent } from "../base/progress.js";
export type { Precision } from "../tensor/program.js";
export { DEFAULT_ENCODER } from "./hub/names.js";
export { type EncoderOptions, openEncoder } from "./running/encoder.js";
export { type EncoderStatus, encoderStatus } from "./status.js";
export type { Encoded, Encoder, EncoderInput, Output } from "./types.js";
