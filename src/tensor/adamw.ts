import { BackendError } from "../base/errors.js";
import { total } from "../base/lists.js";
import { type Layers, nativeLayers } from "../device/addon.js";
import type { Gradient } from "./differentiate.js";
import { dot, type Weights, zeros } from "./tensor.js";

const BETA1 = 0.9;
const BETA2 = 0.999;
const EPSILON = 1e-8;
const WARM_UP_SHARE = 0.1;

export interface AdamStep {
  /** Counted from 1. */
  step: number;
  rateOf(parameter: string): number;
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

type Kernels = Pick<Layers, "sumOfSquares" | "adamStep">;

/** Where the addon is not built. */
export const PLAIN_KERNELS: Kernels = {
  sumOfSquares: (values) => dot(values, values),
  adamStep(gradient, weight, first, second, [clip, firstRate, secondRate, keep, size, epsilon]) {
    for (let i = 0; i < gradient.length; i++) {
      const g = gradient[i] * clip;
      first[i] += firstRate * (g - first[i]);
      second[i] += secondRate * (g * g - second[i]);
      weight[i] = weight[i] * keep - (size * first[i]) / (Math.sqrt(second[i]) + epsilon);
    }
  },
};

/** One step of AdamW, in place. `moments` starts empty. A table's rows without a gradient stay as they are. */
export function adamW(weights: Weights, moments: Weights, gradients: readonly Gradient[], options: AdamStep): void {
  const { step, rateOf, weightDecay, maxNorm } = options;
  const kernels = nativeLayers() ?? PLAIN_KERNELS;
  const norm = Math.sqrt(total(gradients.map(({ data }) => kernels.sumOfSquares(data))));
  if (!Number.isFinite(norm))
    throw new BackendError("Training diverged: a gradient is not finite. Try another --seed, or a lower --rate.");
  const clip = Math.min(1, maxNorm / norm);
  const correction = Math.sqrt(1 - BETA2 ** step);

  for (const { parameter, offset, data } of gradients) {
    const [{ dims }, rate] = [weights[parameter], rateOf(parameter)];
    moments[`first.${parameter}`] ??= zeros(...dims);
    moments[`second.${parameter}`] ??= zeros(...dims);
    const [weight, first, second] = [
      weights[parameter],
      moments[`first.${parameter}`],
      moments[`second.${parameter}`],
    ].map((tensor) => tensor.data.subarray(offset, offset + data.length));
    const [keep, size] = [dims.length > 1 ? 1 - rate * weightDecay : 1, (rate * correction) / (1 - BETA1 ** step)];
    const factors = Float32Array.of(clip, 1 - BETA1, 1 - BETA2, keep, size, EPSILON * correction);
    kernels.adamStep(data, weight, first, second, factors);
  }
}
