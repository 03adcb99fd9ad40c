import { cacheFolder } from "../../base/cache-folder.js";
import { isInstalled, loadRuntime, RUNTIME_REMEDY, TRANSFORMERS } from "../../tensor/runtime.js";
import { weightsFile } from "./files.js";
import { cachedEncoderFolder, DEFAULT_ENCODER } from "./names.js";

export interface EncoderStatus {
  /** ONNX Runtime's version, or why it did not load. */
  runtime: { version?: string; error?: string };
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
  const onnxEncoders = isInstalled(TRANSFORMERS) ? {} : { error: `Only they need ${TRANSFORMERS}. ${RUNTIME_REMEDY}` };
  const found = { onnxEncoders, encoder: DEFAULT_ENCODER, cached, cache: cacheFolder() };
  return loadRuntime().then(
    ({ env }) => ({ ...found, runtime: { version: env.versions.node }, remedy: cached ? undefined : DOWNLOAD_REMEDY }),
    ({ cause }) => ({ ...found, runtime: { error: cause.message }, remedy: RUNTIME_REMEDY }),
  );
}
