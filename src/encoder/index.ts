export { DEFAULT_ENCODER } from "./cache.js";
export { type Encoder, type EncoderOptions, openEncoder } from "./encoder.js";
export { type EncoderStatus, encoderStatus } from "./status.js";
export type { Encoded, EncoderInput, OnProgress, Output, Precision, ProgressEvent } from "./types.js";
