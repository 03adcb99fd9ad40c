import { createHash } from "node:crypto";

/** Gives numbers from 0 up to 1. */
export type Random = () => number;

/** Mulberry32, started from a seed and what it is for: `seeded(1, "dropout", step)` needs no state to resume. */
export function seeded(...key: (string | number)[]): Random {
  let state = createHash("sha256").update(JSON.stringify(key)).digest().readInt32LE();
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export function randomIndex(length: number, random: Random): number {
  return Math.floor(random() * length);
}

export function shuffled<T>(items: readonly T[], random: Random): T[] {
  const order = [...items];
  for (let last = order.length - 1; last > 0; last--) {
    const other = randomIndex(last + 1, random);
    [order[last], order[other]] = [order[other], order[last]];
  }
  return order;
}
