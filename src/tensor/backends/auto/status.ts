import { GpuError } from "../../../base/errors.js";
import { nameOfPath } from "../webgpu/paths.js";
import { type Choice, choosePath } from "./choice.js";
import { type SurveyOptions, survey } from "./remembered.js";

export interface GpuStatus extends Pick<Choice, "gpuRate" | "cpuRate"> {
  /** The path that `auto` takes for a large job, or else why it stays on the CPU. */
  choice?: string;
  reason?: string;
  refused: { path: string; fault: string }[];
  /** Where the trial is remembered. */
  file?: string;
}

/** It runs the trial, if this GPU has had none. */
export async function gpuStatus(options: SurveyOptions, find = survey): Promise<GpuStatus> {
  const found = await find(options).catch((error) => (error instanceof GpuError ? undefined : Promise.reject(error)));
  if (!found) return { reason: "there is no GPU", refused: [] };
  const { adapter, outcomes, file } = found;
  const { path, fault, gpuRate, cpuRate } = choosePath(found, options);
  const refused = outcomes.flatMap((own) => (own.fault ? { path: nameOfPath(own.path), fault: own.fault } : []));
  const slow = adapter.software ? "auto never uses a software driver" : "the GPU is not clearly faster";
  const verdict = path ? { choice: `${nameOfPath(path)}, in ${path.precision}` } : { reason: fault ?? slow };
  return { ...verdict, gpuRate, cpuRate, refused, file };
}
