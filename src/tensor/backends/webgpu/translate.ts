// From a program's steps to launches.
import type { Memory, Program, Step } from "../../program.js";
import { attend, attendBack } from "./attention.js";
import type { Launch } from "./launch.js";
import { matmul, type Packing, type Temporary } from "./products.js";
import { adam, dropout, gather, map, norm, type Paging, reduce, rotate, widen } from "./small-kernels.js";
import type { Tiling } from "./tiles.js";

export interface Setting {
  packing: Packing;
  tiling: Tiling;
  paging: Paging;
}

export type Translated = Omit<Program, "steps"> & { launches: Launch[] };

function launchesOf(step: Step, { packing, tiling, paging }: Setting, temporary: Temporary): Launch | Launch[] {
  switch (step.kernel) {
    case "map":
      return map(step);
    case "matmul":
      return matmul(step, tiling, temporary);
    case "reduce":
      return reduce(step);
    case "gather":
      return gather(step, paging);
    case "norm":
    case "normBack":
      return norm(step);
    case "rotate":
      return rotate(step);
    case "dropout":
      return dropout(step);
    case "attend":
      return attend(step);
    case "attendBack":
      return attendBack(step, temporary);
    case "widen":
      return widen(step);
    case "pack":
      return packing.pack(step);
    case "linear":
      return packing.linear(step, tiling);
    case "adam":
      return adam(step, paging);
  }
}

/** Temporary memories get slots after the program's own, which every step uses again. */
export function translate(program: Program, setting: Setting): Translated {
  const slotSizes = [...program.slotSizes];
  const slots = new Map(program.slots);
  const launches = program.steps.flatMap((step) => {
    let slot = program.slotSizes.length;
    return launchesOf(step, setting, (size) => {
      const memory: Memory = { size, life: "scratch" };
      slotSizes[slot] = Math.max(size, slotSizes[slot] ?? 0);
      slots.set(memory, slot++);
      return memory;
    });
  });
  return { launches, slotSizes, slots };
}
