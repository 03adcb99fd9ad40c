import { ANY, DataType, OnnxWriter } from "./onnx.js";
import type { Tensor, Weights } from "./tensor.js";

/** A tensor in a graph. */
export interface Value {
  readonly graph: Graph;
  readonly name: string;
  /** `ANY` marks an axis whose length changes from batch to batch. */
  readonly dims: readonly number[];
  /** Whether a parameter feeds it. No gradient is built for the others. */
  readonly learns: boolean;
}

/** One input of an operation, and how its gradient follows from the output's. */
export type Pullback = readonly [input: Value, gradient: (outputGradient: string) => string];

/** A forward pass that keeps a tape, from which `gradients` writes the backward pass into the same ONNX model. */
export class Graph {
  readonly onnx = new OnnxWriter();
  readonly parameters = new Map<string, Value>();
  readonly #tape: [output: string, pullbacks: Pullback[]][] = [];
  readonly #inputs = new Map<string, Value>();
  readonly #learns: (parameter: string) => boolean;
  readonly #fixed: Weights;

  /** Parameters that `learns` turns down get no gradient. Those in `fixed` are constants, and need not be fed. */
  constructor(learns: (parameter: string) => boolean = () => true, fixed: Weights = {}) {
    this.#learns = learns;
    this.#fixed = fixed;
  }

  /** Numbers that come with each batch. The same name gives the same value. */
  input(name: string, dims: readonly number[], type = DataType.FLOAT): Value {
    const value = this.#inputs.get(name) ?? this.record(this.onnx.input(name, dims, type), dims);
    this.#inputs.set(name, value);
    return value;
  }

  /** Row numbers that come with each batch. */
  indices(name: string, dims: readonly number[]): Value {
    return this.input(name, dims, DataType.INT32);
  }

  constant(tensor: Tensor): Value {
    return this.record(this.onnx.constant(tensor), tensor.dims);
  }

  parameter(name: string, dims: readonly number[]): Value {
    const value =
      this.parameters.get(name) ??
      (name in this.#fixed
        ? this.constant(this.#fixed[name])
        : { ...this.input(name, dims), learns: this.#learns(name) });
    this.parameters.set(name, value);
    return value;
  }

  /** The rows that a batch picks from a large table. Only they are fed and updated. */
  tableRows(name: string, tableDims: readonly number[]): Value {
    return this.parameter(name, [ANY, ...tableDims.slice(1)]);
  }

  /** Puts an operation's output on the tape. */
  record(name: string, dims: readonly number[], ...pullbacks: Pullback[]): Value {
    const needed = pullbacks.filter(([input]) => input.learns);
    if (needed.length > 0) this.#tape.push([name, needed]);
    return { graph: this, name, dims, learns: needed.length > 0 };
  }

  /** The gradient of a scalar `loss` for each parameter that it depends on. */
  gradients(loss: Value): Map<string, string> {
    const gradients = new Map([[loss.name, this.onnx.scalar(1)]]);
    for (const [output, pullbacks] of this.#tape.toReversed()) {
      const outputGradient = gradients.get(output);
      if (outputGradient === undefined) continue;
      for (const [{ name }, pull] of pullbacks) {
        const [earlier, term] = [gradients.get(name), pull(outputGradient)];
        gradients.set(name, earlier === undefined ? term : this.onnx.op("Add", [earlier, term]));
      }
    }
    return new Map([...gradients].filter(([name]) => this.parameters.has(name)));
  }
}
