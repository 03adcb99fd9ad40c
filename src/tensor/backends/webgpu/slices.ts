// Cuts a program into submissions that each take a short time, by the rate that the device has shown.
import { FIRST_RATES, MOST_GROUPS } from "../../../device/webgpu/limits.js";
import { type Launch, pieces } from "./launch.js";

/** Costs are rough, so this leaves a margin under 100 ms. */
const TARGET_MS = 40;
/** A driver may compile a kernel when it first runs, which says nothing of the device's rate. */
const MOST_FALL = 2;
const MOST_RISE = 16;

/** Some of a launch's workgroups. */
export interface Part {
  launch: Launch;
  first: number;
  groups: number;
}

export interface Slice {
  parts: Part[];
  cost: number;
}

export class Slicer {
  /** Cost a millisecond. */
  #rate: number;

  constructor(software: boolean) {
    this.#rate = software ? FIRST_RATES.software : FIRST_RATES.hardware;
  }

  cut(launches: readonly Launch[]): Slice[] {
    const budget = this.#rate * TARGET_MS;
    const slices: Slice[] = [{ parts: [], cost: 0 }];
    for (const launch of launches) {
      const most = Math.max(1, Math.min(MOST_GROUPS, Math.floor(budget / launch.groupCost)));
      // Even parts, since a short last one would leave most of the GPU idle.
      const even = pieces(launch.groups, pieces(launch.groups, most));
      for (let first = 0; first < launch.groups; first += even) {
        const groups = Math.min(even, launch.groups - first);
        const cost = groups * launch.groupCost;
        let slice = slices[slices.length - 1];
        if (slice.cost > 0 && slice.cost + cost > budget) {
          slice = { parts: [], cost: 0 };
          slices.push(slice);
        }
        slice.parts.push({ launch, first, groups });
        slice.cost += cost;
      }
    }
    return slices;
  }

  /** A slice can seem slow by its wait, and a small one by its overhead, but none seems faster than it is. */
  learn({ cost }: Slice, ms: number): void {
    const shown = cost / Math.max(ms, 1);
    if (shown > this.#rate) this.#rate = Math.min(shown, MOST_RISE * this.#rate);
    else if (ms > 1.5 * TARGET_MS && cost > (this.#rate * TARGET_MS) / 4)
      this.#rate = Math.max(shown, this.#rate / MOST_FALL);
  }
}
