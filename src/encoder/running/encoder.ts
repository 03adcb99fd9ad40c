import { InputError } from "../../base/errors.js";
import { warnUnused } from "../../base/unused-options.js";
import { type BackendOptions, Placement, promisedPrecision } from "../../tensor/backends/index.js";
import { tokenLimit } from "../architectures/index.js";
import { SAFETENSORS, weightsFile } from "../hub/files.js";
import { locateEncoder } from "../hub/locate.js";
import { loadTokenizer } from "../tokenizers/index.js";
import { type Encoder, encoderLike, type RunOptions } from "../types.js";
import { isAdapted } from "../weights/adapters.js";
import { openStored } from "../weights/stored.js";
import { batching } from "./batching.js";
import { checkOutput } from "./outputs.js";
import { placedEncoder } from "./placed.js";
import { withSavedEncodings } from "./saved-encodings.js";

export interface EncoderOptions extends Partial<RunOptions>, BackendOptions {
  /** A folder to keep encodings in, for later runs to reuse. */
  encodings?: string;
}

async function openOurs(folder: string, asked: RunOptions, options: BackendOptions): Promise<Encoder> {
  const stored = await openStored(folder);
  try {
    checkOutput(stored, asked, folder);
    const run = { ...asked, maxTokens: Math.min(asked.maxTokens, tokenLimit(stored.config)) };
    const placement = await Placement.of(options);
    const encoder = await placedEncoder(stored, loadTokenizer(stored.base, run.maxTokens), run, placement);
    return encoderLike(encoder, { close: () => encoder.close().finally(stored.close) });
  } catch (error) {
    stored.close();
    throw error;
  }
}

async function openForeign(folder: string, run: RunOptions, options: BackendOptions): Promise<Encoder> {
  const { runner, tokenize, precision, close } = await (await import("./onnx.js")).openOnnx(folder, run, options);
  if (options.device === "gpu") warnUnused(options, ["device"], `${folder} runs from ONNX, on the CPU`);
  return { precision, encode: batching(runner, tokenize), close };
}

/**
 * Opens an encoder by its name on the hub, or from a folder. Defaults: mean pooling, 256 tokens, the CPU, and int8
 * where it can be had. `{ output: "tokens", layer, precision: "float32" }` gives each token's vector at one layer.
 * An idle encoder does not keep the process alive.
 */
export async function openEncoder(source: string, options: EncoderOptions = {}): Promise<Encoder> {
  const { output = "mean", maxTokens = 256, layer, encodings } = options;
  const run = { output, maxTokens, layer };
  const folder = isAdapted(source) ? source : await locateEncoder(source, options.onProgress);
  const isOurs = isAdapted(folder) || (await weightsFile(folder)) === SAFETENSORS;
  const opened = await (isOurs ? openOurs : openForeign)(folder, run, options);
  let closed = false;
  const running = new Set<Promise<unknown>>();
  const encoder = encoderLike(opened, {
    async encode(...args) {
      if (closed) throw new InputError("This encoder is closed.");
      const call = opened.encode(...args);
      running.add(call);
      return call.finally(() => running.delete(call));
    },
    async close() {
      closed = true;
      await Promise.allSettled(running);
      await opened.close();
    },
  });
  if (encodings === undefined) return encoder;
  return withSavedEncodings(encoder, folder, { ...run, precision: promisedPrecision(options) }, encodings);
}
