import { AutoChooser } from "./auto.js";
import type { Backend, Processor } from "./backend.js";
import type { Work } from "./costs.js";
import { BackendError } from "./errors.js";
import { jsBackend } from "./js.js";
import { NativeBackend } from "./native/backend.js";
import type { BackendName, EngineOptions } from "./types.js";
import type { Warn } from "./warnings.js";
import type { WebGpuBackend } from "./webgpu/backend.js";

/** A call, ready to run on any back end. */
export interface Task<Result> {
  /** What it would take. Only `auto` asks. */
  work(processor: Processor): Work;
  run(backend: Backend): Promise<Result>;
}

/** Decides where each call runs. */
export interface Chooser {
  readonly current: BackendName;
  run<Result>(task: Task<Result>): Promise<Result>;
  close(): Promise<void>;
}

/** Loaded only when needed. */
export async function openWebGpu(): Promise<WebGpuBackend> {
  return (await import("./webgpu/backend.js")).WebGpuBackend.open();
}

export function always(backend: Backend): Chooser {
  return { current: backend.name, run: (task) => task.run(backend), close: () => backend.close() };
}

export async function openChooser({ backend = "auto", threads }: EngineOptions, warn: Warn): Promise<Chooser> {
  if (backend === "js") return always(jsBackend);
  if (backend === "native") return always(new NativeBackend(threads));
  if (backend === "webgpu") return always(await openWebGpu());
  try {
    return new AutoChooser(new NativeBackend(threads), warn, openWebGpu);
  } catch (error) {
    if (!(error instanceof BackendError)) throw error;
    warn(`${error.message}\nUntil then the engine is much slower.`);
    return new AutoChooser(jsBackend, warn, openWebGpu);
  }
}
