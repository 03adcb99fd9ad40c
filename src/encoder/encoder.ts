import { stat } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { Piscina } from "piscina";
import { BackendError, InputError } from "../base/errors.js";
import { evenPieces, total } from "../base/lists.js";
import type { OnProgress } from "../base/progress.js";
import { addonIfBuilt } from "../device/addon.js";
import { disableTelemetry, isInstalled, RUNTIME_REMEDY, TRANSFORMERS } from "../tensor/runtime.js";
import { readTokenizerFiles, SAFETENSORS, safetensorsPaths, weightsFile } from "./hub/files.js";
import { locateEncoder } from "./hub/locate.js";
import { loadForEncoding } from "./load.js";
import { precisionOn } from "./quantise.js";
import { stored } from "./running/saved-encodings.js";
import { lengthOf } from "./tuning/batches.js";
import type { Encoded, Encoder, EncoderInput, RunOptions } from "./types.js";
import type { WorkerReply, WorkerSetup } from "./worker.js";

/** A worker on each core beats threads inside one run. Each holds a tokenizer, and in float32 a copy of the layers. */
const MOST_WORKERS = { int8: 32, float32: 4 };
const INPUTS_PER_TASK = { cpu: 64, gpu: 4096 };
/** Fewer inputs than this are not worth starting another worker. */
const FEWEST_TO_SHARE = 16;
const WORKER = new URL("../../dist/encoder/worker.js", import.meta.url).href;

export interface EncoderOptions extends Partial<RunOptions> {
  /** Told of downloads. */
  onProgress?: OnProgress;
  /** A folder to keep encodings in, for later runs to reuse. */
  encodings?: string;
}

/**
 * Opens an encoder by its name on the hub, or from a folder. Defaults: mean pooling, 256 tokens, the CPU, and int8
 * where it can be had. `{ output: "tokens", layer, precision: "float32" }` gives each token's vector at one layer.
 * An idle encoder does not keep the process alive.
 */
export async function openEncoder(source: string, options: EncoderOptions = {}): Promise<Encoder> {
  const { output = "mean", maxTokens = 256, layer, device = "cpu", threads = availableParallelism() } = options;
  const folder = await locateEncoder(source, options.onProgress);
  const isOurs = (await weightsFile(folder)) === SAFETENSORS;
  if (!isOurs && !isInstalled(TRANSFORMERS)) {
    throw new BackendError(`${source} runs from ONNX, which needs ${TRANSFORMERS}. ${RUNTIME_REMEDY}`);
  }
  const precision = isOurs ? precisionOn(device, options.precision) : "float32";
  const workers = device === "gpu" ? 1 : Math.min(threads, MOST_WORKERS[precision]);
  const run = { output, maxTokens, layer, device, precision, threads: Math.floor(threads / workers) };
  disableTelemetry();
  const setup: WorkerSetup = { folder, tokenizer: await readTokenizerFiles(folder), options: run };
  let closeFile: (() => void) | undefined;
  if (isOurs) [setup.transformer, closeFile] = await loadForEncoding(folder, precision);
  const weightFiles = await Promise.all((isOurs ? await safetensorsPaths(folder) : []).map((path) => stat(path)));
  const weightBytes = total(weightFiles.map(({ size }) => size));
  let closed = false;
  const pool = new Piscina<EncoderInput[], WorkerReply>({
    filename: WORKER,
    workerData: setup,
    minThreads: 0,
    maxThreads: workers,
    idleTimeout: Infinity,
    execArgv: [],
    // Over a long run, V8 would let each worker's nursery grow to 48 MB.
    resourceLimits: { maxYoungGenerationSizeMb: 8 },
    recordTiming: false,
  });

  const encoder: Encoder = {
    precision,
    async encode(inputs, onDone) {
      if (closed) throw new InputError("This encoder is closed.");
      // Texts of like size tend to have the same number of tokens, and so share batches. The slowest go first.
      const sizes = inputs.map(lengthOf);
      const order = [...inputs.keys()].sort((a, b) => sizes[b] - sizes[a]);
      const share = Math.max(FEWEST_TO_SHARE, Math.ceil(inputs.length / workers));
      const results = new Array<Encoded>(inputs.length);
      let done = 0;
      const tasks = evenPieces(order, Math.min(share, INPUTS_PER_TASK[device])).map(async (task) => {
        const reply = await pool
          .run(task.map((at) => ({ text: inputs[at].text, pair: inputs[at].pair })))
          .catch((cause: Error) => {
            throw new BackendError(`The encoder stopped: ${cause.message}`, { cause });
          });
        if (!Array.isArray(reply))
          throw new (reply.name === InputError.name ? InputError : BackendError)(reply.message);
        for (const [place, at] of task.entries()) results[at] = reply[place];
        done += task.length;
        onDone?.(done);
      });
      await Promise.all(tasks);
      return results;
    },
    async close() {
      closed = true;
      await pool.close({ force: true });
      // A timer of Piscina's holds a closed pool for 30 s, and would hold the weights with it.
      Object.assign(setup, { transformer: undefined, tokenizer: [] });
      closeFile?.();
      closeFile = undefined;
      // V8 does not count shared memory, and would let many encoders' weights wait for a collection. It counts this
      // buffer, which is never touched and so takes no pages.
      new ArrayBuffer(weightBytes);
      addonIfBuilt()?.trimMemory();
    },
  };
  return options.encodings === undefined ? encoder : stored(encoder, folder, run, options.encodings);
}
