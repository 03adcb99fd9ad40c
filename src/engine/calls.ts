import { untilAborted } from "./backend.js";
import { checkCallOptions } from "./check.js";
import { BackendError, InputError } from "./errors.js";
import type { CallOptions } from "./types.js";

/** V8's words for a typed array that memory cannot hold. */
function isOutOfMemory(error: unknown): boolean {
  return error instanceof RangeError && /allocation failed/i.test(error.message);
}

/**
 * Progress that only rises, and ends at 1 when the result is there. If the caller's function throws, the call stops
 * with that error: back ends report from timers, where it would end the process.
 */
function guardProgress(onProgress: (done: number) => void, signal: AbortSignal | undefined): Required<CallOptions> {
  const failure = new AbortController();
  const both = signal ? AbortSignal.any([signal, failure.signal]) : failure.signal;
  let reported = 0;
  return {
    signal: both,
    onProgress(done) {
      if (both.aborted || done <= reported || done >= 1) return;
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
    const options = given.onProgress ? guardProgress(given.onProgress, given.signal) : given;
    const work = call(options);
    const forget = (): boolean => this.#running.delete(work);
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
