import { availableParallelism } from "node:os";
import { BackendError } from "../../base/errors.js";
import { addonIfBuilt } from "../../device/addon.js";
import type { Backend, Precision } from "../program.js";
import { defaultInstructionSet, openNativeBackend } from "./native.js";

export type Device = "cpu" | "gpu";

export interface BackendOptions {
  /** Default: the CPU. */
  device?: Device;
  /** Default: int8, where it can be had. */
  precision?: Precision;
  /** Default: all cores. */
  threads?: number;
}

/** What a back end that is opened with these options runs in. Int8 needs the addon. */
export function precisionOf({ precision = "int8" }: BackendOptions): Precision {
  return addonIfBuilt() ? precision : "float32";
}

export interface BackendStatus {
  backend: Backend["name"];
  instructionSet?: string;
}

export function backendStatus(): BackendStatus {
  return addonIfBuilt() ? { backend: "native", instructionSet: defaultInstructionSet() } : { backend: "js" };
}

export async function openBackend(options: BackendOptions = {}): Promise<Backend> {
  if (options.device === "gpu") throw new BackendError("Encoders do not run on a GPU. Use --device cpu.");
  if (!addonIfBuilt()) return (await import("./js.js")).jsBackend;
  return openNativeBackend({ precision: precisionOf(options), threads: options.threads ?? availableParallelism() });
}

/** Opens a back end for one piece of work. */
export async function withBackend<T>(options: BackendOptions, work: (backend: Backend) => Promise<T>): Promise<T> {
  const backend = await openBackend(options);
  return work(backend).finally(backend.close);
}
