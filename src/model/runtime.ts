import { availableParallelism } from "node:os";
import { checkOptions, checkWhole } from "../base/arguments.js";
import { checkName } from "../engine/check.js";
import { DEVICES, PRECISIONS } from "../systems/names.js";
import type { RunOptions, Runtime } from "../systems/system.js";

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
  const settled = device === "auto" ? "cpu" : device;
  return { backend, threads, device: settled, precision, parses, encodings, onProgress, onWarning };
}
