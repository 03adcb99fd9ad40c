import { availableParallelism } from "node:os";
import { checkOptions, checkWhole } from "../base/arguments.js";
import { checkName } from "../engine/check.js";
import { DEVICES, PRECISIONS } from "../systems/names.js";
import type { RunOptions, Runtime } from "../systems/system.js";
import { Placement } from "../tensor/backends/index.js";

/** All the encoders of a run share one placement, so they change their device together. */
export async function resolveRuntime(
  options: RunOptions & Pick<Runtime, "placement">,
): Promise<Runtime & { placement: Placement }> {
  checkOptions(options);
  const {
    backend,
    threads = availableParallelism(),
    device = "auto",
    precision,
    parses,
    encodings,
    onProgress,
    onWarning,
  } = options;
  checkWhole("threads", threads);
  checkName("device", device, DEVICES);
  if (precision !== undefined) checkName("precision", precision, PRECISIONS);
  const runtime = { backend, threads, device, precision, parses, encodings, onProgress, onWarning };
  return { ...runtime, placement: await Placement.of({ ...runtime, placement: options.placement }) };
}
