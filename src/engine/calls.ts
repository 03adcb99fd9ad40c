import { BackendError, InputError } from "../base/errors.js";
import { untilAborted } from "./backend.js";
import { checkCallOptions } from "./check.js";
import type { CallOptions } from "./types.js";

/** V8's words for a typed array that memory cannot hold. */
function isOutOfMemory(error: unknown): boolean {
  return error instanceof RangeError && /allocation failed/i.test(error.message);
}

type Guarded = CallOptions & { release?(): void };

/**
 * Progress that only rises, and ends at 1 when the result is there. If the caller's function throws, the call stops
 * with that error: back ends report from timers, where it would end the process.
 */
function guardProgress(onProgress: (done: number) => void, signal: AbortSignal | undefined): Guarded {
  const failure = new AbortController();
  // `AbortSignal.any` would leave a little on the caller's signal for good, and a service's signal lives long.
  const follow = (): void => failure.abort(signal?.reason);
  if (signal?.aborted) follow();
  signal?.addEventListener("abort", follow);
  let reported = 0;
  return {
    signal: failure.signal,
    release: () => signal?.removeEventListener("abort", follow),
    onProgress(done) {
      if (failure.signal.aborted || done <= reported || done >= 1) return;
      reported = done;
      try {
        onProgress(done);
      } catch (error) {
        failure.abort(error);
      }
    },
  };
}

/** The calls in hand on an engine or a prepared graph, and the end of taking more. */
export class Calls {
  readonly #name: string;
  readonly #running = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  constructor(name: string) {
    this.#name = name;
  }

  async run<Result>(given: CallOptions, call: (options: CallOptions) => Promise<Result>): Promise<Result> {
    if (this.#closing) throw new InputError(`This ${this.#name} is closed.`);
    checkCallOptions(given);
    const options: Guarded = given.onProgress
      ? guardProgress(given.onProgress, given.signal)
      : { signal: given.signal };
    const work = call(options);
    const forget = (): void => {
      this.#running.delete(work);
      options.release?.();
    };
    this.#running.add(work);
    work.then(forget, forget);
    const result = await untilAborted(work, options.signal).catch((error: unknown) => {
      throw isOutOfMemory(error)
        ? new BackendError("There is not enough memory for this call.", { cause: error })
        : error;
    });
    given.onProgress?.(1);
    return result;
  }

  /** Refuses new calls, and runs `free` once, after those in hand have ended. */
  close(free: () => Promise<void> | void): Promise<void> {
    this.#closing ??= Promise.allSettled(this.#running).then(free);
    return this.#closing;
  }
}
