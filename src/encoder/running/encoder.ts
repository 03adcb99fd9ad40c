import { InputError } from "../../base/errors.js";
import type { OnProgress } from "../../base/progress.js";
import { type BackendOptions, openBackend } from "../../tensor/backends/index.js";
import { tokenLimit } from "../architectures/index.js";
import { SAFETENSORS, weightsFile } from "../hub/files.js";
import { locateEncoder } from "../hub/locate.js";
import { loadTokenizer, type Tokenize } from "../tokenizers/index.js";
import type { Encoder, RunOptions } from "../types.js";
import { isAdapted } from "../weights/adapters.js";
import { openStored } from "../weights/stored.js";
import { type BatchRunner, batching, networkRunner } from "./batching.js";
import { loadNetwork } from "./load.js";
import { checkOutput } from "./outputs.js";
import { withSavedEncodings } from "./saved-encodings.js";

export interface EncoderOptions extends Partial<RunOptions>, BackendOptions {
  /** Told of downloads. */
  onProgress?: OnProgress;
  /** A folder to keep encodings in, for later runs to reuse. */
  encodings?: string;
}

interface Opened extends Pick<Encoder, "precision" | "close"> {
  runner: BatchRunner;
  tokenize: Tokenize;
}

async function openOurs(folder: string, run: RunOptions, options: BackendOptions): Promise<Opened> {
  const stored = await openStored(folder);
  const backend = await openBackend(options).catch((error) => {
    stored.close();
    throw error;
  });
  const close = (): Promise<void> => backend.close().finally(stored.close);
  try {
    checkOutput(stored, run, folder);
    const maxTokens = Math.min(run.maxTokens, tokenLimit(stored.config));
    const loading = [loadNetwork(stored, { backend, maxTokens }), loadTokenizer(stored.base, maxTokens)] as const;
    await Promise.allSettled(loading);
    const [network, tokenize] = await Promise.all(loading);
    return { runner: networkRunner(network, backend, run), tokenize, precision: backend.precision, close };
  } catch (error) {
    await close();
    throw error;
  }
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
  const { runner, tokenize, precision, close } = isOurs
    ? await openOurs(folder, run, options)
    : await (await import("./onnx.js")).openOnnx(folder, run, options);

  // Closing lets go of the weights, even while the caller holds on to the encoder.
  let encode: Encoder["encode"] | undefined = batching(runner, tokenize);
  const running = new Set<Promise<unknown>>();
  const encoder: Encoder = {
    precision,
    async encode(...args) {
      if (!encode) throw new InputError("This encoder is closed.");
      const call = encode(...args);
      running.add(call);
      return call.finally(() => running.delete(call));
    },
    async close() {
      encode = undefined;
      await Promise.allSettled(running);
      await close();
    },
  };
  return encodings === undefined ? encoder : withSavedEncodings(encoder, folder, run, encodings);
}
