import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { OnProgress } from "../../base/progress.js";
import { seeded } from "../../base/random.js";
import { adamW, warmUpThenDecay } from "../../tensor/adamw.js";
import type { Value } from "../../tensor/graph.js";
import type { Device, Feeds } from "../../tensor/runtime.js";
import { underPrefix, type Weights, withPrefix } from "../../tensor/tensor.js";
import { exportTransformer } from "../export.js";
import { floatLearner, int8Learner, type Learner, type LearnerOptions } from "../learner.js";
import { vectorsOf } from "../network.js";
import { openNetwork } from "../open-network.js";
import { precisionOn, quantised } from "../quantise.js";
import { loadTokenizer, type Tokenize } from "../tokenizer.js";
import type { TunedOutput } from "../training.js";
import { loadTransformer, type Transformer, tokenLimit, weightNames } from "../transformer.js";
import { type EncoderInput, HEAD, type Precision, type RunOptions, type Tokens } from "../types.js";
import { ADAPTER_PACE, adapted, newAdapters } from "./adapters.js";
import { type Checkpoint, type Epoch, loadCheckpoint, saveCheckpoint } from "./checkpoint.js";

const CHECKPOINT_EVERY_MS = 120_000;

/** What an encoder is tuned for. */
export interface Objective {
  /** The starting weights of the layers on top of the encoder. */
  head: Weights;
  /** From each copy's `output` for a batch's inputs. */
  loss(encoded: Value[]): Value;
  /** The same for the same epoch, and equally many in each. */
  batches(epoch: number): { inputs: EncoderInput[]; feeds: Feeds }[];
  devInputs: EncoderInput[];
  /** From each copy's vectors for `devInputs`. From 0 to 1, higher being better. */
  devScore(vectors: Float32Array[][], head: Weights): number | Promise<number>;
}

export interface FineTuneOptions {
  /** The folder of the encoder to start from, as `locateTunable` gives it. */
  base: string;
  /** Holds this run's checkpoints and its result. A run that finds its own there goes on from them. */
  folder: string;
  /** How many copies of the encoder are tuned together. Default: 1. */
  copies?: number;
  /** Default: `first`. */
  output?: TunedOutput;
  objective(transformer: Transformer, tokenize: Tokenize): Objective;
  epochs: number;
  rate: number;
  /** Default: `rate`. */
  headRate?: number;
  /** Default: 0.01. */
  weightDecay?: number;
  /** Above 0, the embeddings and this share of the layers, from the lowest up, stay as they are. */
  frozenShare?: number;
  /** In the encoder, only low-rank adapters learn, with no dropout. They are added into the matrices at the end. */
  adapters?: boolean;
  maxTokens: number;
  seed: number;
  device: Device;
  /** Of the passes through adapters, and of the dev score. Default: int8, where it can be had. */
  precision?: Precision;
  threads: number;
  task: string;
  onProgress?: OnProgress;
}

export interface FineTuned {
  /** A standard model folder for each copy, with the weights of the best epoch. */
  encoders: string[];
  head: Weights;
  epochs: Epoch[];
}

function prefixesOf({ copies = 1 }: FineTuneOptions): string[] {
  return Array.from({ length: copies }, (_, at) => `copy${at + 1}.`);
}

/** Each copy's own start for the weights that learn. */
function startingWeights({ config, weights }: Transformer, options: FineTuneOptions): Weights {
  const { frozenShare = 0 } = options;
  const names = weightNames(config);
  const lowest = new RegExp(`\\.layers?\\.${Math.floor(frozenShare * config.num_hidden_layers)}\\.`);
  const learning = frozenShare > 0 ? names.slice(names.findIndex((name) => lowest.test(name))) : names;
  const own = Object.fromEntries(learning.map((name) => [name, weights[name]]));
  const copies = prefixesOf(options).map((prefix, at) => {
    if (options.adapters) return withPrefix(prefix, newAdapters(own, seeded(options.seed, prefix)));
    return withPrefix(prefix, at > 0 ? structuredClone(own) : own);
  });
  return Object.assign({}, ...copies);
}

/** Each copy whole, with what it has learned. */
function copiesOf({ config, weights }: Transformer, learned: Weights, options: FineTuneOptions): Transformer[] {
  return prefixesOf(options).map((prefix) => {
    const own = { ...weights, ...underPrefix(prefix, learned) };
    return { config, weights: { ...own, ...adapted(own) } };
  });
}

function openLearner(
  base: Transformer,
  parts: Pick<LearnerOptions, "weights" | "learns" | "loss" | "maxTokens">,
  options: FineTuneOptions,
): Promise<Learner> {
  const { adapters, output = "first", copies = 1, device, precision, threads } = options;
  const config = adapters ? { ...base.config, hidden_dropout_prob: 0, attention_probs_dropout_prob: 0 } : base.config;
  const inInt8 = adapters && output === "first" && copies === 1 && precisionOn(device, precision) === "int8";
  return (inInt8 ? int8Learner : floatLearner)(
    { ...base, config },
    { ...parts, prefixes: prefixesOf(options), output, device, threads },
  );
}

/** Encodes as `predict` will, with the weights in hand. */
async function encodeNow(
  copies: Transformer[],
  sequences: Tokens[],
  options: FineTuneOptions,
): Promise<Float32Array[][]> {
  const { output = "first", device, precision } = options;
  const run: RunOptions = { ...options, output, precision: precisionOn(device, precision) };
  const vectors: Float32Array[][] = [];
  for (const copy of copies) {
    const network = await openNetwork(run.precision === "int8" ? await quantised(copy) : copy, run);
    vectors.push(await vectorsOf(network, sequences, output).finally(network.close));
  }
  return vectors;
}

function describe({ loss, epochs }: Checkpoint, stepsInEpoch: number, options: FineTuneOptions): string {
  const last = epochs.at(-1);
  if (!last && stepsInEpoch === 0) return `epoch 1 of ${options.epochs}`;
  const epoch = `epoch ${epochs.length + Math.sign(stepsInEpoch)} of ${options.epochs}`;
  const meanLoss = stepsInEpoch === 0 && last ? last.loss : loss / stepsInEpoch;
  return `${epoch}, loss ${meanLoss.toFixed(3)}${last ? `, dev ${last.devScore.toFixed(3)}` : ""}`;
}

/** Trains to the last epoch, leaving the best epoch's weights at `paths.best`. */
async function runEpochs(
  base: Transformer,
  paths: { latest: string; best: string },
  options: FineTuneOptions,
): Promise<Checkpoint> {
  const { rate, headRate = rate, weightDecay = 0.01 } = options;
  const encoderRate = options.adapters ? ADAPTER_PACE * rate : rate;
  const maxTokens = Math.min(options.maxTokens, tokenLimit(base.config));
  const tokenize = await loadTokenizer(options.base, maxTokens);
  const [objective, prefixes] = [options.objective(base, tokenize), prefixesOf(options)];
  const state: Checkpoint = existsSync(paths.latest)
    ? await loadCheckpoint(paths.latest)
    : { weights: { ...startingWeights(base, options), ...objective.head }, moments: {}, step: 0, loss: 0, epochs: [] };
  const { moments, epochs } = state;
  const weights = Object.assign({}, ...prefixes.map((prefix) => withPrefix(prefix, base.weights)), state.weights);
  const learns = (parameter: string): boolean => parameter in state.weights;
  const model = await openLearner(base, { weights, learns, loss: objective.loss, maxTokens }, options);
  let savedAt = performance.now();
  const checkpoint = async (): Promise<void> => {
    await saveCheckpoint(paths.latest, state);
    savedAt = performance.now();
  };

  try {
    while (epochs.length < options.epochs) {
      const batches = objective.batches(epochs.length);
      const total = options.epochs * batches.length;
      const stepsInEpoch = (): number => state.step - epochs.length * batches.length;
      const report = (): void => {
        const detail = describe(state, stepsInEpoch(), options);
        options.onProgress?.({ task: options.task, unit: "steps", done: state.step, total, detail });
      };
      report();
      for (const { inputs, feeds } of batches.slice(stepsInEpoch())) {
        const step = ++state.step;
        const { loss, gradients } = await model.run(inputs.map(tokenize), feeds, seeded(options.seed, "dropout", step));
        const rateOf = (name: string): number =>
          (name in objective.head ? headRate : encoderRate) * warmUpThenDecay(step, total);
        adamW(weights, moments, gradients, { step, rateOf, weightDecay, maxNorm: 1 });
        state.loss += loss;
        if (performance.now() - savedAt > CHECKPOINT_EVERY_MS) await checkpoint();
        if (stepsInEpoch() < batches.length) report();
      }
      const vectors = await encodeNow(copiesOf(base, weights, options), objective.devInputs.map(tokenize), options);
      const devScore = await objective.devScore(vectors, weights);
      const isBest = epochs.every((earlier) => devScore >= earlier.devScore);
      if (isBest) await saveCheckpoint(paths.best, { ...state, moments: {} });
      epochs.push({ loss: state.loss / batches.length, devScore });
      state.loss = 0;
      await checkpoint();
      report();
    }
    return state;
  } finally {
    await model.close();
  }
}

/** Trains an encoder end to end, and keeps the epoch with the best dev score. */
export async function fineTune(options: FineTuneOptions): Promise<FineTuned> {
  const { base, folder } = options;
  const [latest, best, result] = ["latest", "best", "result"].map((name) => join(folder, `${name}.safetensors`));
  const encoders = prefixesOf(options).map((_, at) => join(folder, `encoder-${at + 1}`));
  if (!existsSync(result)) {
    const transformer = await loadTransformer(base);
    const state = await runEpochs(transformer, { latest, best }, options);
    const { weights } = await loadCheckpoint(best);
    for (const [at, copy] of copiesOf(transformer, weights, options).entries()) {
      await exportTransformer(copy, base, encoders[at]);
    }
    await saveCheckpoint(result, { ...state, weights: withPrefix(HEAD, underPrefix(HEAD, weights)), moments: {} });
    await Promise.all([rm(latest), rm(best)]);
  }
  const { weights: head, epochs } = await loadCheckpoint(result);
  return { encoders, head, epochs };
}
