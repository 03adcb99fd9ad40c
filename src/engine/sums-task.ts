import { setImmediate } from "node:timers/promises";
import type { Backend, LinkSums, SumJob } from "./backend.js";
import { checkName } from "./check.js";
import type { Task } from "./chooser.js";
import { quickerMethod, workOfSums } from "./costs.js";
import { pace, SLICE, type Steps } from "./pace.js";
import { type AcsOptions, type BackendName, type CallOptions, METHODS, type Method } from "./types.js";

const METHOD_NAMES = ["auto", ...METHODS];

export function methodOf({ method = "auto" }: AcsOptions): Method | "auto" {
  checkName("method", method, METHOD_NAMES);
  return method;
}

/** Link sums as a task. It sets each job's method for the back end in question, then leaves the rest to `run`. */
export function sumsTask(
  jobs: readonly SumJob[],
  method: Method | "auto",
  held: boolean,
  run: (backend: Backend) => Promise<LinkSums>,
): Task<LinkSums> {
  let setFor: BackendName | undefined;
  const setMethods = (backend: BackendName): void => {
    if (setFor === backend) return;
    setFor = backend;
    for (const job of jobs) {
      if (backend === "js") job.method = "tiled";
      else job.method = method === "auto" ? quickerMethod(job, backend, held) : method;
    }
  };
  return {
    work(backend) {
      setMethods(backend);
      return workOfSums(jobs, held);
    },
    run(backend) {
      setMethods(backend.name);
      return run(backend);
    },
  };
}

/**
 * Gets link sums, and does the host's `chores`: checking the input's values and making room for results. On a large
 * input they take as long as a GPU does, so they run meanwhile. Back ends give nonsense for bad values, but no harm.
 */
export async function withChores<Result>(
  chores: Steps<Result>,
  numbers: number,
  options: CallOptions,
  sums: (options: CallOptions) => Promise<LinkSums>,
): Promise<[LinkSums, Result]> {
  if (numbers <= 4 * SLICE) {
    const result = await pace(chores, options.signal);
    return [await sums(options), result];
  }
  const ended = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, ended.signal]) : ended.signal;
  const running = sums({ ...options, signal });
  const settled = running.catch(() => {});
  try {
    await setImmediate();
    const result = await pace(chores, signal);
    return [await running, result];
  } catch (error) {
    ended.abort();
    await settled;
    throw error;
  }
}
