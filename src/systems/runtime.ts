import { availableParallelism } from "node:os";
import { checkName } from "../engine/check.js";
import { checkOptions, checkWhole } from "../posts/arguments.js";
import { hasRealGpu } from "../tensor/device.js";
import { DEVICES, PRECISIONS } from "./names.js";
import type { RunOptions, Runtime } from "./system.js";

/** Settles the device once, so that a run keeps one precision from start to end. */
export async function resolveRuntime(options: RunOptions): Promise<Runtime> {
  checkOptions(options);
  const {
    backend,
    threads = availableParallelism(),
    device = "auto",
    precision = "int8",
    parses,
    encodings,
    onProgress,
    onWarning,
  } = options;
  checkWhole("threads", threads);
  checkName("device", device, DEVICES);
  checkName("precision", precision, PRECISIONS);
  const settled = device === "auto" ? ((await hasRealGpu()) ? "gpu" : "cpu") : device;
  return { backend, threads, device: settled, precision, parses, encodings, onProgress, onWarning };
}
