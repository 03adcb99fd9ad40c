// Runs each path beside the CPU, for its error and its rate.
import type { Backend, Precision } from "../../program.js";
import { relativeError } from "../../tensor.js";
import { type CpuOptions, precisionOf, threadsOf, withCpuBackend } from "../cpu.js";
import type { Path } from "../webgpu/paths.js";
import type { GpuApart } from "./apart.js";
import { layerTimer } from "./rate.js";
import { sampleResults } from "./sample.js";
import type { Outcome, Survey } from "./survey.js";

/** A few times what rounding costs the sample. */
const TOLERANCES: Record<Precision, number> = { float32: 1e-4, float16: 5e-3, int8: 4e-2 };

export async function runTrial(
  apart: GpuApart,
  paths: readonly Path[],
  { threads }: CpuOptions,
  rateOf = layerTimer(),
): Promise<Pick<Survey, "outcomes" | "cpuRates">> {
  const expected = await withCpuBackend({ precision: "float32", threads }, sampleResults);
  async function tryOut(backend: Backend): Promise<Omit<Outcome, "path">> {
    const found = await sampleResults(backend);
    const error = Math.max(...found.map((own, at) => relativeError(own, expected[at])));
    if (error < TOLERANCES[backend.precision]) return { rate: await rateOf(backend) };
    return { fault: `its results are off by ${error.toPrecision(2)} of their size` };
  }

  const outcomes: Outcome[] = [];
  for (const path of paths) outcomes.push({ path, ...(await apart.attempt(path, tryOut, { fixedTile: true })) });
  const cpuRates: Survey["cpuRates"] = {};
  for (const precision of new Set([precisionOf({}), "float32"] as const))
    cpuRates[precision] = (await withCpuBackend({ precision, threads }, rateOf)) / threadsOf({ threads });
  return { outcomes, cpuRates };
}
