// What `Gpu` and Dawn say to each other. Commands start in order, and each gets one reply, in the same order. Both may
// cross to another process, so they hold only what can be cloned, and no shared memory.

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

/** What an adapter has beyond core WGSL. */
export interface Features {
  dotProducts: boolean;
  /** These two need the experimental device. */
  half: boolean;
  units: MatrixUnit[];
  subgroupSize: number;
}

/** It multiplies M × K by K × N numbers of one type, into float32. */
export interface MatrixUnit {
  type: "f16" | "f32";
  M: number;
  N: number;
  K: number;
}

/** A dispatch's arguments take this many bytes, at an offset that is a multiple of it. */
export const ARGUMENT_BYTES = 256;

export interface Dispatch {
  kernel: Shader;
  /** For its arguments, then for what it writes, then for what it only reads. */
  buffers: BufferId[];
  writes: number;
  argumentsAt: number;
  groups: number;
}

/**
 * One submission, with its parts in this order. It has buffers and errors of its own, `Gpu.stop` does not touch it, and
 * the next command starts while the GPU is still at it.
 */
export interface Submission {
  /** A second device, with Dawn's unsafe toggles. The first never has them. */
  experimental: boolean;
  free?: BufferId[];
  /** They start as zeros. */
  create?: { buffer: BufferId; bytes: number; staging?: boolean }[];
  /** The data changes owner. */
  write?: { buffer: BufferId; offset: number; data: ArrayBuffer };
  dispatches?: Dispatch[];
  /** The bytes come back as the reply's chunk. */
  read?: { buffer: BufferId; offset: number; bytes: number; staging: BufferId };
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
  | { op: "features" }
  | ({ op: "submit" } & Submission)
  | { op: "destroy" };

export interface Reply {
  error?: string;
  /** The device is gone for good. */
  lost?: boolean;
  features?: Features;
  /** From a submission's start to its end, with the wait for those before it. The GPU took no longer than that. */
  ms?: number;
  adapter?: Adapter;
  adapters?: string[];
  chunk?: ArrayBuffer;
}

/** What a long command uses to learn of `Gpu.stop`, and to set `Gpu.progress`. A stop may arrive only at an `await`. */
export interface Control {
  stopped(): boolean;
  /** Once the process is ending, no command may start. */
  exiting?(): boolean;
  report(done: number): void;
}
