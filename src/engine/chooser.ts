import { BackendError } from "../base/errors.js";
import type { Warn } from "../base/warnings.js";
import { slowWithoutAddon } from "../device/addon.js";
import { AutoChooser } from "./auto.js";
import type { Backend } from "./backend.js";
import { jsBackend } from "./js.js";
import { NativeBackend } from "./native/backend.js";
import type { Chooser } from "./task.js";
import type { EngineOptions } from "./types.js";
import type { WebGpuBackend } from "./webgpu/backend.js";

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
    warn(slowWithoutAddon(error));
    return new AutoChooser(jsBackend, warn, openWebGpu);
  }
}
