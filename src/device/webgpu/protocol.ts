// What `Gpu` and Dawn say to each other. Commands run in order, and each gets one reply. Both may cross to another
// process, so they hold only what can be cloned, and no shared memory.

export type BufferId = number;

export interface Adapter {
  description: string;
  /** A driver that runs on the CPU. */
  software: boolean;
  /** The largest buffer that a kernel can bind. */
  bindingBytes: number;
}

/** A kernel's source: some WGSL constants, then files of shaders/ without their ending. */
export interface Shader {
  /** Equal keys mean equal sources. */
  key: string;
  constants: string;
  files: string[];
}

export interface Run {
  kernel: Shader;
  /** The table of tasks, and how many it holds. */
  table: BufferId;
  tasks: number;
  /** From binding 2 on, with holes where the kernel binds nothing. */
  buffers: (BufferId | undefined)[];
  groups: number;
  /** Roughly the instructions that the longest workgroup takes, summed over its threads. */
  groupCost: number;
  args: number[];
}

/** Chunks of data change owner with each message, and come back in the reply. */
export type Command =
  /** Names the adapters. It needs no open device. */
  | { op: "list" }
  | { op: "open" }
  | { op: "create"; buffer: BufferId; bytes: number; zeroed: boolean }
  | { op: "free"; buffer: BufferId }
  | { op: "write"; buffer: BufferId; offset: number; bytes: number; chunk: ArrayBuffer }
  | { op: "run"; runs: Run[] }
  /** Waits for the GPU, and fails if anything since the last `finish` did. With a buffer, makes it ready to `read`. */
  | { op: "finish"; fetch?: { buffer: BufferId; bytes: number } }
  | { op: "read"; offset: number; bytes: number; chunk: ArrayBuffer }
  /** Gives spare buffers back to the system. */
  | { op: "trim" }
  | { op: "destroy" };

export interface Reply {
  error?: string;
  adapter?: Adapter;
  adapters?: string[];
  chunk?: ArrayBuffer;
}

/** What a long command uses to learn of `Gpu.stop`, and to set `Gpu.progress`. A stop may arrive only at an `await`. */
export interface Control {
  stopped(): boolean;
  report(done: number): void;
}
