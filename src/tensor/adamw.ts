import { BackendError } from "../base/errors.js";
import { type Gradient, gradientsOf } from "./gradients.js";
import { reduceAxis, reshape, slice, startsOf, widthOf } from "./ops/index.js";
import { keptMemory, Pass, type Value } from "./pass.js";
import type { Backend } from "./program.js";
import { sizeOf, type Tensor, type Weights, zeros } from "./tensor.js";

const BETA1 = 0.9;
const BETA2 = 0.999;
const EPSILON = 1e-8;
const WARM_UP_SHARE = 0.1;

export interface AdamStep {
  /** Counted from 1. */
  step: number;
  rateOf(weight: string): number;
  /** Applied to matrices, not to biases and gains. */
  weightDecay: number;
  /** Gradients that are longer than this, all together, are scaled down to it. */
  maxNorm: number;
}

/** The share of the full rate at a step counted from 1: a linear warm-up, then a linear decay. */
export function warmUpThenDecay(step: number, steps: number): number {
  const warmUp = Math.ceil(steps * WARM_UP_SHARE);
  return Math.min(step / warmUp, (steps + 1 - step) / (steps + 1 - warmUp));
}

function sumOfSquares(pass: Pass, gradients: readonly Gradient[]): Value {
  const matrices = gradients.map(({ value }) => reshape(value, [-1, widthOf(value) ?? 1]));
  const starts = startsOf(matrices.map(({ dims }) => dims[0]));
  const byRow = pass.empty([starts[matrices.length]]);
  for (const [at, matrix] of matrices.entries()) {
    const out = reshape(slice(byRow, starts[at], starts[at + 1]), [-1, 1]);
    pass.emit({ kernel: "reduce", kind: "squares", out, x: reshape(matrix, [-1, 1]) });
  }
  return reduceAxis(byRow, 0, "sum");
}

/** Changes weights in place, on their device. A table's rows that a step does not use stay as they are. */
export class AdamW {
  readonly #backend: Backend;
  readonly #names: Map<Tensor, string>;
  readonly #learning: Set<Tensor>;
  readonly #moments: Weights;

  /** `moments` starts empty, and is filled in. */
  constructor(backend: Backend, weights: Weights, moments: Weights = {}) {
    this.#backend = backend;
    this.#names = new Map(Object.entries(weights).map(([name, weight]) => [weight, name]));
    this.#learning = new Set(this.#names.keys());
    this.#moments = moments;
  }

  /** The loss, its gradients and the update run as one program. Gives the loss. */
  async step(lossOf: (pass: Pass) => Value, options: AdamStep, signal?: AbortSignal): Promise<number> {
    const pass = new Pass(this.#backend, this.#learning);
    const loss = lossOf(pass);
    const gradients = gradientsOf(loss);
    const squares = sumOfSquares(pass, gradients);
    for (const gradient of gradients) this.#update(gradient, squares, options);
    const [value, norm] = await pass.run([loss, squares], signal);
    if (!Number.isFinite(norm.data[0]))
      throw new BackendError("Training diverged: a gradient is not finite. Try another --seed, or a lower --rate.");
    return value.data[0];
  }

  /** Brings the weights' and the moments' `data` up to date. */
  fetch(): Promise<void> {
    return this.#backend.fetch([...this.#learning, ...Object.values(this.#moments)].map(keptMemory));
  }

  #update({ weight, value, rows }: Gradient, squares: Value, { step, rateOf, weightDecay, maxNorm }: AdamStep): void {
    const { pass } = value;
    const name = this.#names.get(weight) as string;
    const rate = rateOf(name);
    const correction = Math.sqrt(1 - BETA2 ** step);
    const width = rows ? sizeOf(weight.dims.slice(1)) : (widthOf(weight) ?? 1);
    const inPlace = (tensor: Tensor): Value => pass.valueOf(keptMemory(tensor), [tensor.data.length / width, width]);
    const moment = (which: string): Value => {
      this.#moments[`${which}.${name}`] ??= zeros(...weight.dims);
      return inPlace(this.#moments[`${which}.${name}`]);
    };
    pass.emit({
      kernel: "adam",
      weight: inPlace(weight),
      first: moment("first"),
      second: moment("second"),
      gradient: reshape(value, [-1, width]),
      squares,
      rows: rows && pass.integers(rows),
      maxNorm,
      firstRate: 1 - BETA1,
      secondRate: 1 - BETA2,
      keep: weight.dims.length > 1 ? 1 - rate * weightDecay : 1,
      size: (rate * correction) / (1 - BETA1 ** step),
      epsilon: EPSILON * correction,
    });
  }
}
