// A whole program is known before any of it runs, so each value's memory can serve again as soon as its last reader is done.
import { type Memory, type Program, type Step, viewsOf } from "./program.js";

function memoriesOf(step: Step, part: "writes" | "reads"): Memory[] {
  const memories: Memory[] = [];
  for (const view of viewsOf(step, part)) if (view) memories.push(view.memory);
  return memories;
}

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
  const read = new Set<Memory>();
  const needed: { step: Step; writes: Memory[]; lastUses: Memory[] }[] = [];
  for (const step of recorded.toReversed()) {
    const writes = memoriesOf(step, "writes");
    if (writes.every((memory) => memory.life === "scratch" && !read.has(memory))) continue;
    const isLastUse = (memory: Memory): boolean => memory.life === "scratch" && !read.has(memory) && !!read.add(memory);
    needed.push({ step, writes, lastUses: [...writes, ...memoriesOf(step, "reads")].filter(isLastUse) });
  }

  const program: Program = { steps: [], slotSizes: [], slots: new Map() };
  const { steps, slotSizes, slots } = program;
  const free: number[] = [];
  for (const { step, writes, lastUses } of needed.toReversed()) {
    for (const memory of writes) {
      if (memory.life !== "scratch" || slots.has(memory)) continue;
      const place = fittingPlace(free, slotSizes, memory.size);
      slots.set(memory, place < 0 ? slotSizes.push(memory.size) - 1 : free.splice(place, 1)[0]);
    }
    for (const memory of lastUses) free.push(slots.get(memory) as number);
    steps.push(step);
  }
  return program;
}
