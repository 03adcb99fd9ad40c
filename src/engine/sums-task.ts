import type { Backend, Processor, SumJob } from "./backend.js";
import { checkName } from "./check.js";
import { quickerMethod, workOfSums } from "./costs.js";
import type { Task } from "./task.js";
import { type AcsOptions, METHODS, type Method } from "./types.js";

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
  let setFor: Processor | undefined;
  const setMethods = (processor: Processor): void => {
    if (setFor === processor) return;
    setFor = processor;
    const named = processor !== "reference" && method !== "auto";
    for (const job of jobs) job.method = named ? method : quickerMethod(job, processor, held);
  };
  return {
    work(processor) {
      setMethods(processor);
      return workOfSums(jobs, held);
    },
    run(backend) {
      setMethods(backend.processor);
      return run(backend);
    },
  };
}
