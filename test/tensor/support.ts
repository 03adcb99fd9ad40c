import type { Gradient } from "../../src/tensor/differentiate.js";
import { type Weights, zeros } from "../../src/tensor/tensor.js";

/** Gradients in the shapes of their weights, with zeros for a table's unused rows. */
export function denseGradients(weights: Weights, gradients: readonly Gradient[]): Weights {
  const dense = Object.fromEntries(Object.entries(weights).map(([name, { dims }]) => [name, zeros(...dims)]));
  for (const { parameter, offset, data } of gradients) dense[parameter].data.set(data, offset);
  return dense;
}
