// What is known of this machine's GPU.
import { existsSync } from "node:fs";
import type { Adapter } from "../../../device/webgpu/protocol.js";
import type { Precision } from "../../program.js";
import type { Path } from "../webgpu/paths.js";

/** A rate is in tokens a second, for an encoder of 12 layers of 768. */
export interface Outcome {
  path: Path;
  rate?: number;
  /** Why it must not be used. */
  fault?: string;
}

export interface Survey {
  adapter: Adapter;
  /** A software driver gets no trial, so its paths have no rates. */
  outcomes: Outcome[];
  /** On one thread. */
  cpuRates: Partial<Record<Precision, number>>;
  /** Where the trial is remembered. */
  file?: string;
}

/** What Linux's drivers for GPUs make: Mesa's and most others, NVIDIA's, WSL's and Arm's. */
const DEVICE_FILES = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0"];

/** False where it is plain, without starting Dawn, that there is none. */
export function mayHaveGpu(): boolean {
  return process.platform !== "linux" || !!process.env.STANCEGRAPH_GPU || DEVICE_FILES.some(existsSync);
}
