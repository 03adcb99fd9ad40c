// Which weights a model uses, and for what, is found by recording its forward pass without running it.
import { dryPass } from "../../tensor/pass.js";
import type { Config, Layers } from "../architectures/architecture.js";
import { architectureOf } from "../architectures/index.js";
import { layersOf, TRIAL_BATCH } from "../running/layers.js";

export type Use = "table" | "matrix" | "vector";
type Shapes = Record<string, { dims: readonly number[] }>;

export class MissingWeight extends Error {}

/** In the order of their first use. It throws a `MissingWeight` with its name, or a RangeError where shapes do not fit. */
export function usesOf(config: Config, shapes: Shapes, classifies: boolean): Map<string, Use> {
  const architecture = architectureOf(config);
  const uses = new Map<string, Use>();
  function use(name: string, kind: Use): void {
    if (!(name in shapes)) throw new MissingWeight(name);
    uses.set(name, kind);
  }
  function useLayer(layer: string, kind: Use): void {
    use(`${layer}.weight`, kind);
    if (`${layer}.bias` in shapes || !architecture.optionalBiases) use(`${layer}.bias`, "vector");
  }

  const empty = Object.entries(shapes).map(([name, { dims }]) => [name, { data: new Float32Array(), dims }]);
  const network = { config, maxTokens: 2, weights: Object.fromEntries(empty), packed: {}, constants: new Map() };
  const plain = layersOf(network, dryPass(), TRIAL_BATCH);
  const layers: Layers = {
    ...plain,
    lookUp(table, rows) {
      use(table, "table");
      return plain.lookUp(table, rows);
    },
    linear(x, name, options) {
      useLayer(name, "matrix");
      return plain.linear(x, name, options);
    },
    norm(x, name) {
      useLayer(name, "vector");
      return plain.norm(x, name);
    },
  };
  const states = architecture.forward(layers, { depth: config.num_hidden_layers, pooled: true });
  if (classifies) architecture.classify(layers, states[states.length - 1]);
  return uses;
}

export function layerOf(weight: string): string {
  return weight.replace(/\.weight$/, "");
}
