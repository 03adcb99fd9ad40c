import { type CpuOptions, precisionOf, threadsOf } from "../cpu.js";
import type { Path } from "../webgpu/paths.js";
import type { Outcome, Survey } from "./survey.js";

/** Timings are short and moving has a price, so `auto` wants a GPU to be this much faster. */
const LEAST_GAIN = 1.25;

export interface Choice {
  /** There is none for the CPU. */
  path?: Path;
  /** Set where the GPU has no path that may be used. */
  fault?: string;
  /** Of the GPU's best path, chosen or not. */
  gpuRate?: number;
  cpuRate?: number;
}

/** The fastest path that is right and keeps to the precision. Under `auto` it must beat the CPU too. */
export function choosePath({ adapter, outcomes, cpuRates }: Survey, options: CpuOptions & { device?: string }): Choice {
  const { precision, device } = options;
  if (adapter.software && device !== "gpu") return {};
  // Int8 can move a probability by more than 0.02, so a GPU uses it only when asked to.
  const suited = outcomes.filter(({ path }) => (precision ? path.precision === precision : path.precision !== "int8"));
  // Small products use the small tile on every path.
  const spoils = (own: Path, { path, fault }: Outcome): boolean =>
    fault !== undefined && path.kind === own.kind && [own.tile, "small"].includes(path.tile);
  const [best] = suited
    .filter(({ path }) => !suited.some((other) => spoils(path, other)))
    .sort((a, b) => (b.rate ?? 0) - (a.rate ?? 0));
  const cpuRate = (cpuRates[precisionOf(options)] ?? 0) * threadsOf(options);
  if (!best) {
    const cause = suited[0] ? `passed its trial (${suited[0].fault})` : `runs in ${precision}`;
    return { cpuRate, fault: `No path on ${adapter.description} ${cause}.` };
  }
  const gains = (best.rate ?? 0) > LEAST_GAIN * cpuRate;
  return { path: gains || device === "gpu" ? best.path : undefined, gpuRate: best.rate, cpuRate };
}
