import type { Backend, Processor } from "./backend.js";
import type { Work } from "./costs.js";
import type { BackendName } from "./types.js";

/** A call, ready to run on any back end. */
export interface Task<Result> {
  /** What it would take. Only `auto` asks. */
  work(processor: Processor): Work;
  run(backend: Backend): Promise<Result>;
}

export interface Runner {
  run<Result>(task: Task<Result>): Promise<Result>;
}

/** Decides where each call runs. */
export interface Chooser extends Runner {
  readonly current: BackendName;
  close(): Promise<void>;
}
