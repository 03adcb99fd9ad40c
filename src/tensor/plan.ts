// A whole program is known before any of it runs, so each value's memory can serve again as soon as its last reader is done.
import { KERNELS, type Memory, type Program, type Step, viewNamed } from "./program.js";

/** The smallest free slot that is large enough and not twice too large. Of equals, the latest, which is in the cache. */
function fittingPlace(free: readonly number[], sizes: readonly number[], size: number): number {
  let best = -1;
  for (let at = 0; at < free.length; at++) {
    const own = sizes[free[at]];
    if (own >= size && own <= 2 * size && (best < 0 || own <= sizes[free[best]])) best = at;
  }
  return best;
}

/** Drops the steps whose results nobody reads, and gives each scratch memory a slot. */
export function plan(recorded: readonly Step[]): Program {
  const steps: Step[] = [];
  const named = new Set<Memory>();
  /** From the last step back: each step's count of memories that it is the last to name, after those memories. */
  const endings: (Memory | number)[] = [];
  const isWanted = (memory?: Memory): boolean =>
    memory !== undefined && (memory.life !== "scratch" || named.has(memory));
  for (const step of recorded.toReversed()) {
    const { writes, reads } = KERNELS[step.kernel];
    if (!writes.some((name) => isWanted(viewNamed(step, name)?.memory))) continue;
    const before = endings.length;
    for (const names of [writes, reads]) {
      for (const name of names) {
        const memory = viewNamed(step, name)?.memory;
        if (memory?.life !== "scratch" || named.has(memory)) continue;
        named.add(memory);
        endings.push(memory);
      }
    }
    endings.push(endings.length - before);
    steps.push(step);
  }

  const slotSizes: number[] = [];
  const slots = new Map<Memory, number>();
  const free: number[] = [];
  for (const step of steps.reverse()) {
    for (const name of KERNELS[step.kernel].writes) {
      const memory = viewNamed(step, name)?.memory;
      if (memory?.life !== "scratch" || slots.has(memory)) continue;
      const place = fittingPlace(free, slotSizes, memory.size);
      slots.set(memory, place < 0 ? slotSizes.push(memory.size) - 1 : free.splice(place, 1)[0]);
    }
    for (let count = endings.pop() as number; count > 0; count--)
      free.push(slots.get(endings.pop() as Memory) as number);
  }
  return { steps, slotSizes, slots };
}
