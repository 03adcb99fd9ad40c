import { availableParallelism } from "node:os";
import { addonIfBuilt } from "../../device/addon.js";
import type { Backend, Precision } from "../program.js";
import { defaultInstructionSet, openNativeBackend } from "./native.js";

export interface CpuOptions {
  /** It is never overridden. Default: int8 on the CPU, and the fastest path's on a GPU. */
  precision?: Precision;
  /** Default: all cores. */
  threads?: number;
}

/** What the CPU runs in with these options. Int8 needs the addon. */
export function precisionOf({ precision = "int8" }: CpuOptions): Precision {
  return addonIfBuilt() && precision === "int8" ? precision : "float32";
}

/** How many threads its kernels use. */
export function threadsOf({ threads = availableParallelism() }: CpuOptions): number {
  return addonIfBuilt() ? threads : 1;
}

export interface BackendStatus {
  backend: Backend["name"];
  instructionSet?: string;
}

export function backendStatus(): BackendStatus {
  return addonIfBuilt() ? { backend: "native", instructionSet: defaultInstructionSet() } : { backend: "js" };
}

export async function openCpuBackend(options: CpuOptions = {}): Promise<Backend> {
  if (!addonIfBuilt()) return (await import("./js.js")).jsBackend;
  return openNativeBackend({ precision: precisionOf(options), threads: threadsOf(options) });
}

/** Opens it for one piece of work. */
export async function withCpuBackend<T>(options: CpuOptions, work: (backend: Backend) => Promise<T>): Promise<T> {
  const backend = await openCpuBackend(options);
  return work(backend).finally(backend.close);
}
