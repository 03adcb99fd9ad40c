// Copies of an encoder under one head, and the steps that change them.
import { seeded } from "../../base/random.js";
import { AdamW, warmUpThenDecay } from "../../tensor/adamw.js";
import type { BackendOptions } from "../../tensor/backends/index.js";
import { byToken, gather, NO_ROW, reshape, startsOf } from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import type { Backend } from "../../tensor/program.js";
import { underPrefix, type Weights, withPrefix } from "../../tensor/tensor.js";
import type { Layers } from "../architectures/architecture.js";
import { batching, networkRunner } from "../running/batching.js";
import { layersOf, type Network } from "../running/layers.js";
import { loadNetwork } from "../running/load.js";
import { outputOf } from "../running/outputs.js";
import type { Tokenize } from "../tokenizers/index.js";
import { type EncoderInput, HEAD } from "../types.js";
import { newAdapters } from "../weights/adapters.js";
import type { StoredEncoder } from "../weights/stored.js";
import { layerOf } from "../weights/uses.js";
import { encoderNames, readWeights } from "../weights/write.js";
import type { Checkpoint } from "./checkpoint.js";
import type { TrainingBatch, TunedOutput } from "./objective.js";

/** The adapters' rate, as a multiple of the one that suits whole matrices. */
const ADAPTER_PACE = 15;

/** `precision` is that of the matrices that do not learn. Those that do are float32. */
export interface Recipe extends BackendOptions {
  /** How many copies of the encoder are tuned together. Default: 1. */
  copies?: number;
  /** Default: `first`. */
  output?: TunedOutput;
  rate: number;
  /** Default: `rate`. */
  headRate?: number;
  /** Default: 0.01. */
  weightDecay?: number;
  /** Above 0, the embeddings and this share of the layers, from the lowest up, stay as they are. */
  frozenShare?: number;
  /** In the encoder, only low-rank adapters learn, with no dropout. */
  adapters?: boolean;
  maxTokens: number;
  seed: number;
}

export interface Learner {
  /** Gives the batch's loss. Steps count from 1. */
  step(batch: TrainingBatch, step: number, steps: number): Promise<number>;
  /** Each copy's vectors, with the weights as they are now. */
  encode(inputs: readonly EncoderInput[]): Promise<Float32Array[][]>;
  /** Brings the checkpoint's weights and moments up to date. */
  fetch(): Promise<void>;
}

export function prefixesOf({ copies = 1 }: Recipe): string[] {
  return Array.from({ length: copies }, (_, at) => `copy${at + 1}.`);
}

/** Each copy's own start for the weights that learn. */
export async function startingWeights(stored: StoredEncoder, recipe: Recipe): Promise<Weights> {
  const { config, tensors, uses } = stored;
  const { frozenShare = 0 } = recipe;
  const names = encoderNames(stored);
  const lowest = new RegExp(`(^|\\.)layers?\\.${Math.floor(frozenShare * config.num_hidden_layers)}\\.`);
  const upper = frozenShare > 0 ? names.slice(names.findIndex((name) => lowest.test(name))) : names;
  const layers = upper
    .filter((name) => uses.get(name) === "matrix")
    .map((name): [string, number[]] => [layerOf(name), tensors[name].dims]);
  const weights: Weights = {};
  for (const prefix of prefixesOf(recipe)) {
    const own = recipe.adapters ? newAdapters(layers, seeded(recipe.seed, prefix)) : await readWeights(stored, upper);
    Object.assign(weights, withPrefix(prefix, own));
  }
  return weights;
}

function tunedOutput(layers: Layers, output: TunedOutput): Value {
  const rows = outputOf(layers, { output });
  if (output === "first") return rows;
  const { lengths } = layers;
  const starts = startsOf(lengths);
  const longest = Math.max(...lengths);
  const padded = byToken(
    lengths.map(() => longest),
    (place, sequence) => (place < lengths[sequence] ? starts[sequence] + place : NO_ROW),
  );
  return reshape(gather(rows, padded), [lengths.length, longest, -1]);
}

export async function openLearner(
  stored: StoredEncoder,
  { weights, moments }: Pick<Checkpoint, "weights" | "moments">,
  { backend, tokenize }: { backend: Backend; tokenize: Tokenize },
  recipe: Recipe,
): Promise<Learner> {
  const { output = "first", rate, headRate = rate, weightDecay = 0.01, adapters, maxTokens, seed } = recipe;
  const encoderRate = adapters ? ADAPTER_PACE * rate : rate;
  const networks: Network[] = [];
  for (const prefix of prefixesOf(recipe))
    networks.push(await loadNetwork(stored, { backend, maxTokens, learning: underPrefix(prefix, weights) }));
  const optimiser = new AdamW(backend, weights, moments);

  return {
    step({ inputs, loss }, step, steps) {
      const sequences = inputs.map(tokenize);
      const random = adapters ? undefined : seeded(seed, "dropout", step);
      const rateOf = (name: string): number =>
        (name.startsWith(HEAD) ? headRate : encoderRate) * warmUpThenDecay(step, steps);
      return optimiser.step(
        (pass) => loss(networks.map((network) => tunedOutput(layersOf(network, pass, sequences, { random }), output))),
        { step, rateOf, weightDecay, maxNorm: 1 },
      );
    },
    async encode(inputs) {
      const vectors: Float32Array[][] = [];
      for (const network of networks) {
        const encoded = await batching(networkRunner(network, backend, { output }), tokenize)(inputs);
        vectors.push(encoded.map(({ vector }) => vector));
      }
      return vectors;
    },
    fetch: () => optimiser.fetch(),
  };
}
