import { createRequire } from "node:module";
import { BackendError } from "../base/errors.js";
import { packagePath } from "../base/package-path.js";
import { type Warn, warnInto } from "../base/warnings.js";

export type Handle = { readonly handle: unique symbol };
export type Runner = { readonly runner: unique symbol };
export type Slot = { readonly slot: unique symbol };

/** `[stop, millionths done]`, shared with the running call. Without one, the call ends before it returns. */
export type Control = Int32Array | undefined;

/** Jobs in the order that `Reader` in native/addon.cpp reads them: whole numbers, and arrays. */
export type Input = [words: Uint32Array, arrays: ArrayBufferView[]];

/** Why a call failed, or "" if it did not. A post past the magnitude limit gives "bad value". */
export type Outcome = string | Promise<string>;

type Kernel<Rest extends unknown[]> = (engine: Handle, control: Control, ...rest: [...Input, ...Rest]) => Outcome;

export interface Addon {
  /** Those that this processor runs, fastest first. */
  instructionSets: string[];
  tensorInstructionSets: string[];
  open(instructionSet: number, threads: number): Handle;
  /** Ends the threads. No call may be running, or follow. */
  close(engine: Handle): void;
  /** A hint to the system, for memory that is not yet touched. */
  preferHugePages(bytes: Uint8Array): void;
  /** Calls `work`, and drops what C libraries print on standard error from this thread meanwhile. */
  silently<Result>(work: () => Result): Result;
  /** Gives the allocator's free pages back to the system. */
  trimMemory(): void;
  newSlot(): Slot;
  emptySlot(slot: Slot): void;
  hold: Kernel<[slot: Slot]>;
  linkSums: Kernel<[sums: Float32Array, held?: Slot]>;
  score: Kernel<[matrix: Float32Array]>;
  topK: Kernel<[indices: Uint32Array, scores: Float32Array]>;
  /** Runs the tensor runtime's programs, on the threads of a `Handle`. */
  newRunner(instructionSet: number, int8: boolean): Runner;
  packedSize(runner: Runner, outputs: number, inputs: number): number;
  runProgram(
    threads: Handle,
    control: Control,
    runner: Runner,
    ...program: [words: Float64Array, arrays: ArrayBufferView[], scratchSize: number]
  ): Outcome;
  freeScratch(runner: Runner): void;
}

export function loadAddon(): Addon {
  const path = process.env.STANCEGRAPH_ADDON ?? packagePath("build/Release/stancegraph.node");
  try {
    return createRequire(import.meta.url)(path);
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    throw new BackendError(
      `The native addon ${code === "MODULE_NOT_FOUND" ? "is not built" : `did not load (${message})`}. ` +
        `Install a C++20 compiler, make and Python, then run "npm run build:addon" in ${packagePath("")}`,
      { cause },
    );
  }
}

/** The warning of a run that goes on without the addon, from the error of `loadAddon`. */
export function slowWithoutAddon({ message }: Error): string {
  return `${message}\nUntil then the engine and the encoders are much slower.`;
}

let tried: { addon?: Addon; warning?: string } | undefined;

function tryAddon(): NonNullable<typeof tried> {
  try {
    tried ??= { addon: loadAddon() };
  } catch (error) {
    tried = { warning: slowWithoutAddon(error as Error) };
  }
  return tried;
}

/** For what is only a help, whichever back end runs. */
export function addonIfBuilt(): Addon | undefined {
  return tryAddon().addon;
}

export function warnIfNoAddon(listener: Warn | undefined): void {
  const { warning } = tryAddon();
  if (warning) warnInto([], listener)(warning);
}
