// What a back end is given to run: a list of steps, each a kernel on views of memory. backends/js-kernels.ts defines
// what each kernel computes.

/** Only a GPU has `float16`, and it cannot be asked for. */
export type Precision = "int8" | "float16" | "float32";

/** A block of 4-byte numbers. */
export interface Memory {
  readonly size: number;
  /**
   * - `scratch` lasts from the first step that names it to the last.
   * - `input` comes with one program, in `data`, and `output` goes back from one, in `data`.
   * - `kept` stays on the device. It starts as `data`, or as zeros, and `data` is up to date only after `fetch`.
   */
  readonly life: "scratch" | "input" | "output" | "kept";
  data?: Float32Array | Int32Array;
}

/** Up to four axes. It is compact if its numbers lie in row-major order with no gaps. */
export interface View {
  readonly memory: Memory;
  readonly offset: number;
  readonly dims: readonly number[];
  readonly strides: readonly number[];
}

/** Those from `add` on take two numbers. `geluBack` is GELU's slope at the first, times the second. */
export const FUNCTIONS = [
  ...["copy", "abs", "sign", "relu", "sin", "cos", "tanh", "sigmoid", "sqrt", "reciprocal", "exp", "log", "gelu"],
  ...["add", "subtract", "multiply", "equal", "geluBack"],
] as const;
export const REDUCTIONS = ["sum", "mean", "max", "squares"] as const;

export interface AttentionSettings {
  heads: number;
  /** What the scores are multiplied by. */
  factor: number;
  /** A query sees keys up to this many places before it, and after it. */
  before: number;
  after: number;
  /** Of the dropout on the weights. */
  rate: number;
  seed: number;
}

interface AttentionStep extends AttentionSettings {
  /** A row for each token, or one for each sequence, which then stands at its first place. Rows may lie apart. */
  queries: View;
  keys: View;
  values: View;
  /** Each sequence's first row, and then the count of rows. */
  starts: View;
  /** A key and then a query for each distance. The middle row is for 0, and the later ones for keys past their query. */
  distances?: View;
  longest: number;
}

/** Views are compact unless their comment says otherwise. */
export interface Steps {
  /** All three have the same dims, and any strides. */
  map: { out: View; a: View; b?: View; fn: (typeof FUNCTIONS)[number] };
  /** out = a × b + addend, along a first axis that all share. All but `out` have any strides. */
  matmul: { out: View; a: View; b: View; addend?: View };
  /** Each row of `out` from the rows of `x` between two `starts`, or from an equal share of them. */
  reduce: { out: View; x: View; starts?: View; kind: (typeof REDUCTIONS)[number] };
  /** A row of −1 gives zeros. */
  gather: { out: View; table: View; rows: View };
  norm: { out: View; x: View; gain?: View; bias?: View; epsilon: number };
  normBack: { out: View; x: View; dy: View; gain?: View; epsilon: number };
  /** `turns` has the cosines and then the sines of each position, for one head. The rows of `x` may lie apart. */
  rotate: { out: View; x: View; turns: View; positions: View; direction: number };
  dropout: { out: View; x: View; rate: number; seed: number };
  attend: AttentionStep & { out: View };
  attendBack: AttentionStep & { dy: View; dQueries: View; dKeys: View; dValues: View; dDistances?: View };
  /** From pairs of 16-bit floats: IEEE's halves, or bfloat16. */
  widen: { out: View; halves: View; bfloat: boolean };
  /** Puts outputs × inputs, with any strides, in the back end's own form. That may cost precision. */
  pack: { out: View; matrix: View };
  /** out = x × packedᵀ + bias + addend, and then GELU. */
  linear: { out: View; x: View; packed: View; bias?: View; addend?: View; gelu: boolean };
  /** On the `rows` of the matrices, or on all. It changes nothing where `squares`, of all gradients, is not finite. */
  adam: Record<"weight" | "first" | "second" | "gradient" | "squares", View> & { rows?: View } & AdamFactors;
}

export type AdamFactors = Record<"maxNorm" | "firstRate" | "secondRate" | "keep" | "size" | "epsilon", number>;
export type Kernel = keyof Steps;
export type Step = { [Name in Kernel]: { kernel: Name } & Steps[Name] }[Kernel];

const ATTENTION_READS = ["queries", "keys", "values", "starts", "distances"] as const;
const ATTENTION_NUMBERS = ["heads", "factor", "before", "after", "rate", "seed", "longest"] as const;

/** Kernels and their arguments are numbered in this order, here and in native/tensor.h. */
export const KERNELS: { [Name in Kernel]: Record<"writes" | "reads" | "numbers", readonly (keyof Steps[Name])[]> } = {
  map: { writes: ["out"], reads: ["a", "b"], numbers: ["fn"] },
  matmul: { writes: ["out"], reads: ["a", "b", "addend"], numbers: [] },
  reduce: { writes: ["out"], reads: ["x", "starts"], numbers: ["kind"] },
  gather: { writes: ["out"], reads: ["table", "rows"], numbers: [] },
  norm: { writes: ["out"], reads: ["x", "gain", "bias"], numbers: ["epsilon"] },
  normBack: { writes: ["out"], reads: ["x", "dy", "gain"], numbers: ["epsilon"] },
  rotate: { writes: ["out"], reads: ["x", "turns", "positions"], numbers: ["direction"] },
  dropout: { writes: ["out"], reads: ["x"], numbers: ["rate", "seed"] },
  attend: { writes: ["out"], reads: ATTENTION_READS, numbers: ATTENTION_NUMBERS },
  attendBack: {
    writes: ["dQueries", "dKeys", "dValues", "dDistances"],
    reads: ["dy", ...ATTENTION_READS],
    numbers: ATTENTION_NUMBERS,
  },
  widen: { writes: ["out"], reads: ["halves"], numbers: ["bfloat"] },
  pack: { writes: ["out"], reads: ["matrix"], numbers: [] },
  linear: { writes: ["out"], reads: ["x", "packed", "bias", "addend"], numbers: ["gelu"] },
  adam: {
    writes: ["weight", "first", "second"],
    reads: ["gradient", "squares", "rows"],
    numbers: ["maxNorm", "firstRate", "secondRate", "keep", "size", "epsilon"],
  },
};

export function viewNamed(step: Step, name: string): View | undefined {
  return step[name as keyof Step] as unknown as View | undefined;
}

/** A step's views in their order, with holes for those that it lacks. */
export function viewsOf(step: Step, part: "writes" | "reads"): (View | undefined)[] {
  return KERNELS[step.kernel][part].map((name) => viewNamed(step, name));
}

/** Each is exact in float32, or is a factor. */
export function numbersOf(step: Step): number[] {
  if (step.kernel === "map") return [FUNCTIONS.indexOf(step.fn)];
  if (step.kernel === "reduce") return [REDUCTIONS.indexOf(step.kind)];
  return KERNELS[step.kernel].numbers.map((name) => Number(step[name as keyof Step]));
}

export interface Program {
  steps: Step[];
  /** Scratch memories take turns in slots of these sizes. Two that one step names never share a slot. */
  slotSizes: number[];
  slots: Map<Memory, number>;
}

export interface Backend {
  readonly name: "js" | "native" | "webgpu";
  /** Of packed matrices. */
  readonly precision: Precision;
  /** Whether it works on kept memory's `data` in place, so that the caller may fill that in as it is needed. */
  readonly sharesMemory: boolean;
  /** How many tokens suit one program, and how many programs keep it busy. */
  readonly tokensPerProgram: number;
  readonly programsAtOnce: number;
  /** The most numbers that one value of a program may hold, where there is a limit. */
  readonly largestValue?: number;
  packedSize(outputs: number, inputs: number): number;
  /** Programs may overlap, in any order. A row's numbers never depend on the other rows, or on the threads. */
  run(program: Program, signal?: AbortSignal): Promise<void>;
  fetch(kept: readonly Memory[]): Promise<void>;
  /** Frees all that it keeps. No program may be running, or follow. */
  close(): Promise<void>;
}
