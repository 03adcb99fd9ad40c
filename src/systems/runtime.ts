import { availableParallelism } from "node:os";
import { InputError } from "../engine/errors.js";
import { checkOptions, checkWhole } from "../posts/arguments.js";
import { hasRealGpu } from "../tensor/device.js";
import { DEVICES, PRECISIONS } from "./names.js";
import type { RunOptions, Runtime } from "./system.js";

function checkChoice(name: string, value: string, choices: readonly string[]): void {
  if (!choices.includes(value)) throw new InputError(`${name} must be one of ${choices.join(", ")}, not ${value}.`);
}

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
  checkChoice("device", device, DEVICES);
  checkChoice("precision", precision, PRECISIONS);
  const settled = device === "auto" ? ((await hasRealGpu()) ? "gpu" : "cpu") : device;
  return { backend, threads, device: settled, precision, parses, encodings, onProgress, onWarning };
}
