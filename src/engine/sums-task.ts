import type { Backend, SumJob } from "./backend.js";
import { checkName } from "./check.js";
import type { Task } from "./chooser.js";
import { quickerMethod, workOfSums } from "./costs.js";
import { type AcsOptions, type BackendName, METHODS, type Method } from "./types.js";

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
  run: (backend: Backend) => Promise<void>,
): Task<void> {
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
