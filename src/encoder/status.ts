import { cacheFolder } from "../base/cache-folder.js";
import { type BackendStatus, backendStatus } from "../tensor/backends/index.js";
import { weightsFile } from "./hub/files.js";
import { cachedEncoderFolder, DEFAULT_ENCODER } from "./hub/names.js";
import { onnxFault } from "./running/onnx.js";

export interface EncoderStatus {
  /** What encoders run on. */
  runtime: BackendStatus;
  /** Why encoders that come only as ONNX cannot run, and how to mend that. */
  onnxEncoders: { error?: string };
  encoder: string;
  cached: boolean;
  cache: string;
  /** What to do about what is missing. */
  remedy?: string;
}

const DOWNLOAD_REMEDY = "The first command that needs it downloads it (91 MB). Offline, give --encoder a folder.";

/** What encoding needs and whether it is here. Uses no network. */
export async function encoderStatus(): Promise<EncoderStatus> {
  const cached = (await weightsFile(cachedEncoderFolder(DEFAULT_ENCODER))) !== undefined;
  return {
    runtime: backendStatus(),
    onnxEncoders: { error: onnxFault() },
    encoder: DEFAULT_ENCODER,
    cached,
    cache: cacheFolder(),
    remedy: cached ? undefined : DOWNLOAD_REMEDY,
  };
}
