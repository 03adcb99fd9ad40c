/** Long work on the calling thread, which yields wherever it can be paused: at least every millisecond or so. */
export type Steps<Result = void> = Generator<void, Result, void>;

/** All engine work in one turn of the event loop shares this much time. */
const TURN_MS = 2;

let turn: { end: number; next: Promise<void> } | undefined;

function currentTurn(): NonNullable<typeof turn> {
  turn ??= {
    end: performance.now() + TURN_MS,
    next: new Promise((resolve) => {
      setImmediate(() => {
        turn = undefined;
        resolve();
      });
    }),
  };
  return turn;
}

/** Runs `steps` to their end, giving way to the event loop, and stops them if `signal` says so. */
export async function pace<Result>(steps: Steps<Result>, signal?: AbortSignal): Promise<Result> {
  for (;;) {
    while (performance.now() > currentTurn().end) await currentTurn().next;
    signal?.throwIfAborted();
    const step = steps.next();
    if (step.done) return step.value;
    // Work that has used up a turn lets the others queue for the next one first.
    if (performance.now() > currentTurn().end) await undefined;
  }
}

/** Calls `work` on [0, count) in slices, with a pause between each two. */
export function* inSlices(count: number, size: number, work: (from: number, to: number) => void): Steps {
  for (let from = 0; from < count; from += size) {
    if (from > 0) yield;
    work(from, Math.min(count, from + size));
  }
}

/** How many numbers a plain loop gets through between pauses, even before it is compiled. */
export const SLICE = 1 << 16;

export function copyInSlices(source: Float32Array | Uint8Array, target: Float32Array | Uint8Array): Steps {
  return inSlices(target.length, 4 * SLICE, (from, to) => target.set(source.subarray(from, to), from));
}

/** Adds up small pieces of work, and says when they come to a slice. */
export function meter(): (numbers: number) => boolean {
  let sum = 0;
  return (numbers) => {
    sum += numbers;
    if (sum < SLICE) return false;
    sum = 0;
    return true;
  };
}
