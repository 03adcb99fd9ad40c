import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { isMainThread } from "node:worker_threads";
import type { InferenceSession } from "onnxruntime-node";
import { BackendError } from "../base/errors.js";
import { packagePath } from "../base/package-path.js";
import { addonIfBuilt } from "../device/addon.js";
import type { AnyData, Tensor, Weights } from "./tensor.js";

export type Device = "cpu" | "gpu";
export type Feeds = Record<string, Tensor<AnyData>>;

export interface SessionOptions {
  device?: Device;
  /** Default: all cores. */
  threads?: number;
}

export interface Session {
  /** Blocks this thread until the graph has run. */
  run(feeds: Feeds): Promise<Weights>;
  close(): Promise<void>;
}

export const RUNTIME_REMEDY = "Install it with: ONNXRUNTIME_NODE_INSTALL=skip npm install --include=optional";
/** What scripts/spare-runtime.js kept, in case npm drops the package because its installer cannot download. */
const SPARE_RUNTIME = packagePath("build/spare/onnxruntime-node");
/** An optional package, for the encoders that come only as ONNX. */
export const TRANSFORMERS = "@huggingface/transformers";
const ERRORS_ONLY = 3;
const require = createRequire(import.meta.url);

/** A worker's `process.env` is a copy that native code never sees, so call this before starting one. */
export function disableTelemetry(): void {
  // The caller may be in a worker of its own.
  if (!isMainThread) addonIfBuilt()?.setEnvironment("ORT_DISABLE_TELEMETRY", "1");
  process.env.ORT_DISABLE_TELEMETRY = "1";
}

export function isInstalled(name: string): boolean {
  try {
    return Boolean(require.resolve(name));
  } catch {
    return false;
  }
}

/** @internal Its type is in an optional package, which the published types must not need. */
export async function loadRuntime(): Promise<typeof import("onnxruntime-node")> {
  disableTelemetry();
  return import("onnxruntime-node")
    .catch((cause: NodeJS.ErrnoException) => {
      if (cause.code !== "ERR_MODULE_NOT_FOUND" || !existsSync(SPARE_RUNTIME)) throw cause;
      return require(SPARE_RUNTIME);
    })
    .catch((cause: Error) => {
      throw new BackendError(`ONNX Runtime did not load (${cause.message}). ${RUNTIME_REMEDY}`, { cause });
    });
}

/** @internal */
export function runtimeOptions({ device, threads }: SessionOptions): InferenceSession.SessionOptions {
  return {
    executionProviders: [device === "gpu" ? "webgpu" : "cpu"],
    intraOpNumThreads: threads ?? availableParallelism(),
    // Shapes change from run to run, and a memory plan would be kept for each.
    enableMemPattern: false,
    logSeverityLevel: ERRORS_ONLY,
  };
}

export async function openSession(model: Uint8Array, options: SessionOptions = {}): Promise<Session> {
  const runtime = await loadRuntime();
  const failed = (cause: Error): never => {
    const lead = options.device === "gpu" ? "cannot run on a GPU here: use --device cpu" : "failed";
    throw new BackendError(`The encoder ${lead}. ONNX Runtime says: ${cause.message}`, { cause });
  };
  const session = await runtime.InferenceSession.create(model, runtimeOptions(options)).catch(failed);
  return {
    async run(feeds) {
      const toInput = ({ data, dims }: Tensor<AnyData>) => new runtime.Tensor(data as Float32Array, dims);
      const outputs = await session
        .run(Object.fromEntries(session.inputNames.map((name) => [name, toInput(feeds[name])])))
        .catch(failed);
      const entries = Object.entries(outputs).map(([name, { data, dims }]) => [name, { data, dims }]);
      return Object.fromEntries(entries);
    },
    close: () => session.release(),
  };
}
