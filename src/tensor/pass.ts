import { plan } from "./plan.js";
import type { Backend, Memory, Step, View } from "./program.js";
import { sizeOf, type Tensor } from "./tensor.js";

/** A tensor on a device. Its numbers exist only while its pass runs. */
export interface Value extends View {
  readonly pass: Pass;
  /** Whether a weight that learns feeds it. No gradient is worked out for the others. */
  readonly learns: boolean;
}

/** An operation's gradient rule: from the gradient of its output, that of each input which learns, in their order. */
export type Rule = (dy: Value, earlier: readonly (Value | undefined)[]) => (Value | undefined)[];

export interface TapeEntry {
  output: Value;
  inputs: readonly (Value | undefined)[];
  rule: Rule;
  /** Whether the rule itself adds the gradients that the inputs have so far, which saves a pass over memory. */
  addsEarlier?: boolean;
}

/** A use of a weight that learns: all of it, or some of a table's rows. */
export interface Leaf {
  weight: Tensor;
  value: Value;
  rows?: readonly number[];
}

const keptMemories = new WeakMap<Tensor["data"], Memory>();

/** The memory that holds a tensor on every device. */
export function keptMemory({ data }: Tensor): Memory {
  const memory = keptMemories.get(data) ?? { size: data.length, life: "kept", data };
  keptMemories.set(data, memory);
  return memory;
}

export function compactStrides(dims: readonly number[]): number[] {
  const strides = new Array<number>(dims.length);
  for (let axis = dims.length - 1, stride = 1; axis >= 0; stride *= dims[axis--]) strides[axis] = stride;
  return strides;
}

/** Shapes come from a model's files, so a misfit is for the caller to explain. */
export function checkShapes(fit: boolean, operation: string, ...values: (Pick<View, "dims"> | undefined)[]): void {
  if (fit) return;
  const shapes = values.flatMap((value) => (value ? `[${value.dims.join(" × ")}]` : []));
  throw new RangeError(`the shapes ${shapes.join(", ")} do not fit in ${operation}`);
}

function giving<T>(result: T): () => T {
  return () => result;
}

/** Records operations, and runs them all as one program when their results are asked for. */
export class Pass {
  readonly backend: Backend;
  readonly tape: TapeEntry[] = [];
  readonly leaves: Leaf[] = [];
  readonly #learning: ReadonlySet<Tensor>;
  readonly #weights = new Map<Tensor, Value>();
  readonly #steps: Step[] = [];
  #recording = true;

  constructor(backend: Backend, learning: ReadonlySet<Tensor> = new Set()) {
    this.backend = backend;
    this.#learning = learning;
  }

  /** All of a memory. */
  valueOf(memory: Memory, dims: readonly number[]): Value {
    return { pass: this, memory, offset: 0, dims, strides: compactStrides(dims), learns: false };
  }

  /** Room for a step to write in. */
  empty(dims: readonly number[], life: Memory["life"] = "scratch"): Value {
    return this.valueOf({ size: sizeOf(dims), life }, dims);
  }

  /** Numbers that come with this pass. They must not change until it has run. */
  input({ data, dims }: Tensor<Float32Array | Int32Array>): Value {
    return this.valueOf({ size: data.length, life: "input", data }, dims);
  }

  integers(values: ArrayLike<number>): Value {
    return this.input({ data: new Int32Array(values), dims: [values.length] });
  }

  scalar(value: number): Value {
    return this.input({ data: Float32Array.of(value), dims: [] });
  }

  learns(weight: Tensor): boolean {
    return this.#learning.has(weight);
  }

  /** Numbers that stay on the device from pass to pass. */
  weight(weight: Tensor): Value {
    const value = this.#weights.get(weight) ?? this.leaf(weight, this.valueOf(keptMemory(weight), weight.dims));
    this.#weights.set(weight, value);
    return value;
  }

  /** Says that `value` holds a weight, or those rows of it. */
  leaf(weight: Tensor, value: Value, rows?: readonly number[]): Value {
    if (!this.learns(weight)) return value;
    const learning = { ...value, learns: true };
    this.leaves.push({ weight, value: learning, rows });
    return learning;
  }

  emit(step: Step): void {
    this.#steps.push(step);
  }

  /** Whether `record` would put an operation on these on the tape. */
  records(...inputs: (Value | undefined)[]): boolean {
    return this.#recording && inputs.some((input) => input?.learns);
  }

  /** Gives an operation's output, and puts it on the tape if any of its inputs learns. */
  record(result: View, inputs: TapeEntry["inputs"], rule: Rule, addsEarlier?: boolean): Value {
    const { memory, offset, dims, strides } = result;
    const output = { pass: this, memory, offset, dims, strides, learns: this.records(...inputs) };
    if (output.learns) this.tape.push({ output, inputs, rule, addsEarlier });
    return output;
  }

  /** Nothing from now on gets a gradient. */
  stopRecording(): void {
    this.#recording = false;
  }

  /** Runs what these values and the kept memories need, once, and gives the values' numbers. */
  run(values: readonly Value[] = [], signal?: AbortSignal): Promise<Tensor[]> {
    const outputs = values.map((value) => {
      const data = new Float32Array(sizeOf(value.dims));
      const out = this.valueOf({ size: data.length, life: "output", data }, value.dims);
      this.emit({ kernel: "map", fn: "copy", out, a: value });
      return { data, dims: value.dims };
    });
    // What waits for the back end holds on to nothing but the results.
    return this.backend.run(plan(this.#steps.splice(0)), signal).then(giving(outputs));
  }
}

/** For finding shapes and weights' names by recording operations. It cannot run. */
export function dryPass(): Pass {
  return new Pass(undefined as never);
}
