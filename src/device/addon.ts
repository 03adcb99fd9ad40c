import { createRequire } from "node:module";
import { BackendError } from "../base/errors.js";
import { packagePath } from "../base/package-path.js";

export type Handle = { readonly handle: unique symbol };
export type Slot = { readonly slot: unique symbol };

/** `[stop, millionths done]`, shared with the running call. Without one, the call ends before it returns. */
export type Control = Int32Array | undefined;

/** Jobs in the order that `Reader` in native/addon.cpp reads them: whole numbers, and arrays. */
export type Input = [words: Uint32Array, arrays: ArrayBufferView[]];

/** Why a call failed, or "" if it did not. A post past the magnitude limit gives "bad value". */
export type Outcome = string | Promise<string>;

type Kernel<Rest extends unknown[]> = (engine: Handle, control: Control, ...rest: [...Input, ...Rest]) => Outcome;

/** Row-major. `dims[0]` counts the rows. */
interface Matrix {
  data: Float32Array;
  dims: readonly number[];
}

/** Of the sum of `terms`. */
export interface NormInput {
  terms: Matrix[];
  gain: Float32Array;
  bias: Float32Array;
  epsilon: number;
}

export interface AttentionInput {
  queries: Matrix;
  keys: Matrix;
  values: Matrix;
  distanceKeys?: Matrix;
  distanceQueries?: Matrix;
  lengths: Uint32Array;
  heads: number;
  factor: number;
  causal?: boolean;
}

/** An encoder's steps, as native/tensor.h has them. They block, and throw a RangeError where shapes do not fit. */
export interface Layers {
  instructionSet: string;
  /** The same steps and the same numbers, with other threads helping the caller. */
  withThreads(threads: number): Layers;
  /** Ends those threads. */
  dismiss(): void;
  packedBytes(outputs: number, inputs: number): number;
  pack(weight: Matrix, bias: Float32Array, packed: Uint8Array): void;
  linear(x: Matrix, packed: Uint8Array, gelu: boolean, out: Matrix): void;
  /** out = a × b, or out += a × b, in float32. It suits a `b` with few rows or few columns. */
  multiply(a: Matrix, b: Matrix, out: Matrix, add: boolean): void;
  /** out = aᵀ × b, for a narrow `b`. */
  sumOuterProducts(a: Matrix, b: Matrix, out: Matrix): void;
  /** GELU. */
  activate(x: Matrix, out: Matrix): void;
  /** Turns the output's gradient into that of `x`, in place. */
  activateBack(x: Matrix, gradient: Matrix): void;
  normalise(norm: NormInput, out: Matrix): void;
  /** From the terms of the output's gradient, the gradient of any one of the input's terms. */
  normaliseBack(norm: NormInput, gradients: Matrix[], out: Matrix): void;
  attend(attention: AttentionInput, out: Matrix): void;
  /** From the output's gradient, the three others. The tables of distances get none. */
  attendBack(
    attention: AttentionInput,
    ...gradients: [out: Matrix, queries: Matrix, keys: Matrix, values: Matrix]
  ): void;
  sumOfSquares(values: Float32Array): number;
  /** `factors` are in the order of `AdamFactors`. */
  adamStep(
    ...arrays: [
      gradient: Float32Array,
      weight: Float32Array,
      first: Float32Array,
      second: Float32Array,
      factors: Float32Array,
    ]
  ): void;
}

export interface Addon {
  /** For each instruction set that this processor runs, fastest first. */
  layers: Layers[];
  /** Those that this processor runs, fastest first. */
  instructionSets: string[];
  open(instructionSet: number, threads: number): Handle;
  /** Ends the threads. No call may be running, or follow. */
  close(engine: Handle): void;
  /** A hint to the system, for memory that is not yet touched. */
  preferHugePages(bytes: Uint8Array): void;
  /** Calls `work`, and drops what C libraries print on standard error from this thread meanwhile. */
  silently<Result>(work: () => Result): Result;
  /** Sets a variable for the whole process, from any thread. */
  setEnvironment(name: string, value: string): void;
  /** Gives the allocator's free pages back to the system. */
  trimMemory(): void;
  newSlot(): Slot;
  emptySlot(slot: Slot): void;
  hold: Kernel<[slot: Slot]>;
  linkSums: Kernel<[sums: Float32Array, held?: Slot]>;
  score: Kernel<[matrix: Float32Array]>;
  topK: Kernel<[indices: Uint32Array, scores: Float32Array]>;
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

let tried: { addon?: Addon } | undefined;

/** For what is only a help, whichever back end runs. */
export function addonIfBuilt(): Addon | undefined {
  try {
    tried ??= { addon: loadAddon() };
  } catch {
    tried = {};
  }
  return tried.addon;
}

/** For an instruction set: by default the one that `STANCEGRAPH_ISA` names, or else the fastest. */
export function nativeLayers(name = process.env.STANCEGRAPH_ISA): Layers | undefined {
  const all = addonIfBuilt()?.layers;
  return all?.find(({ instructionSet }) => instructionSet === name) ?? all?.[0];
}
