// Gives an architecture a model's weights for one batch. This is where a layer becomes packed, adapted or tuned whole.
import type { Random } from "../../base/random.js";
import {
  add,
  attend,
  dropout,
  dropoutSeed,
  gelu,
  keep,
  layerNorm,
  linear,
  lookUp,
  matmul,
  type Packed,
  transpose,
} from "../../tensor/ops/index.js";
import type { Pass, Value } from "../../tensor/pass.js";
import type { Tensor, Weights } from "../../tensor/tensor.js";
import type { Config, Layers } from "../architectures/architecture.js";
import type { Tokens } from "../types.js";
import { adapterNames } from "../weights/adapters.js";

/** A model that is ready to run on one back end. */
export interface Network {
  config: Config;
  maxTokens: number;
  /** All but the packed matrices, and any adapters that are learning. */
  weights: Weights;
  /** By the layer's name. */
  packed: Record<string, Packed>;
  /** Those that a pass has worked out, and that never change. */
  constants: Map<string, ReturnType<typeof keep>>;
  /** Makes sure that a table holds these rows. */
  fill?(table: string, rows: readonly number[]): void;
}

export interface LayerOptions {
  /** Turns dropout on. */
  random?: Random;
  /** Adds to the network's constants. The pass must know which weights learn, and must end before another starts. */
  keepsConstants?: boolean;
}

type Layer = Partial<Record<"weight" | "bias" | "down" | "up", Tensor> & { packed: Packed }>;

/** Building and looking up each weight's name anew would be much of the cost of recording a pass. */
const knownLayers = new WeakMap<Network, Map<string, Layer>>();

function layerNamed(network: Network, name: string): Layer {
  if (!knownLayers.has(network)) knownLayers.set(network, new Map());
  const known = knownLayers.get(network) as Map<string, Layer>;
  const found = known.get(name);
  if (found) return found;
  const [weight, bias, down, up] = [`${name}.weight`, `${name}.bias`, ...adapterNames(name)].map(
    (part) => network.weights[part],
  );
  const layer = { weight, bias, down, up, packed: network.packed[name] };
  known.set(name, layer);
  return layer;
}

export function layersOf(
  network: Network,
  pass: Pass,
  sequences: readonly Tokens[],
  options: LayerOptions = {},
): Layers {
  const { config, weights, constants } = network;
  const { random, keepsConstants } = options;
  const lengths = sequences.map(({ ids }) => ids.length);
  const optional = (weight?: Tensor): Value | undefined => weight && pass.weight(weight);

  function affine(x: Value, name: string, residual: Value | undefined, activates = false): Value {
    const { weight, bias, down, up, packed } = layerNamed(network, name);
    const low = down && matmul(x, transpose(pass.weight(down)));
    const addend = low && up ? matmul(low, transpose(pass.weight(up)), residual) : residual;
    if (packed) return linear(x, packed, { bias: optional(bias), addend, gelu: activates });
    const product = matmul(x, transpose(pass.weight(weight as Tensor)), optional(bias));
    const y = addend ? add(product, addend) : product;
    return activates ? gelu(y) : y;
  }

  const dropOut: Layers["dropOut"] = (x, rate = config.hidden_dropout_prob) =>
    random ? dropout(x, rate, dropoutSeed(random)) : x;

  return {
    pass,
    config,
    sequences,
    lengths,
    lookUp(table, rows) {
      network.fill?.(table, rows);
      return lookUp(pass, weights[table], rows);
    },
    linear(x, name, { gelu: activates, residual } = {}) {
      if (residual && random && config.hidden_dropout_prob > 0)
        return add(dropOut(affine(x, name, undefined)), residual);
      return affine(x, name, residual, activates);
    },
    norm(x, name) {
      const { weight, bias } = layerNamed(network, name);
      return layerNorm(x, config.layer_norm_eps, optional(weight), optional(bias));
    },
    dropOut,
    attend: (queries, keys, values, attention) =>
      attend(queries, keys, values, {
        lengths,
        heads: config.num_attention_heads,
        ...(random && { rate: config.attention_probs_dropout_prob, seed: dropoutSeed(random) }),
        ...attention,
      }),
    constant(key, make) {
      const known = constants.get(key);
      if (known) return pass.valueOf(known.memory, known.dims);
      const value = make(network.maxTokens);
      if (keepsConstants && !value.learns) constants.set(key, keep(value));
      return value;
    },
  };
}

/** The smallest batch that uses every weight. */
export const TRIAL_BATCH: readonly Tokens[] = [{ ids: [0, 0], types: [0, 0] }];
