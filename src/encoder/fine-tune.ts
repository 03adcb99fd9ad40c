import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../engine/errors.js";
import { adamW, warmUpThenDecay } from "../tensor/adamw.js";
import { differentiate } from "../tensor/differentiate.js";
import { Graph, type Value } from "../tensor/graph.js";
import { seeded } from "../tensor/random.js";
import type { Device, Feeds } from "../tensor/runtime.js";
import { readSafetensors, writeSafetensors } from "../tensor/safetensors.js";
import { underPrefix, type Weights, withPrefix } from "../tensor/tensor.js";
import { type Bert, loadBert, tokenLimit } from "./bert.js";
import { exportBert } from "./bert-export.js";
import { openBertNetwork } from "./bert-inference.js";
import { packBatch, trainableBert } from "./bert-training.js";
import { SAFETENSORS, weightsFile } from "./files.js";
import { runByLength } from "./run.js";
import { loadTokenizer } from "./tokenizer.js";
import { type EncoderInput, HEAD, type OnProgress, type RunOptions, type Tokens } from "./types.js";

const CHECKPOINT_EVERY_MS = 120_000;

/** What an encoder is tuned for. */
export interface Objective {
  /** The starting weights of the layers on top of the encoder. */
  head: Weights;
  /** From the first-token vectors of a batch's inputs. */
  loss(vectors: Value): Value;
  /** The same for the same epoch, and equally many in each. */
  batches(epoch: number): { inputs: EncoderInput[]; feeds: Feeds }[];
  devInputs: EncoderInput[];
  /** From 0 to 1, higher being better. */
  devScore(vectors: Float32Array[], head: Weights): number;
}

export interface FineTuneOptions {
  /** The encoder to start from. */
  base: string;
  /** Holds this run's checkpoints and its result. A run that finds its own there goes on from them. */
  folder: string;
  objective(bert: Bert): Objective;
  epochs: number;
  rate: number;
  maxTokens: number;
  seed: number;
  device: Device;
  threads: number;
  task: string;
  onProgress?: OnProgress;
}

export interface FineTuned {
  /** A standard model folder, with the weights of the best epoch. */
  encoder: string;
  head: Weights;
  epochs: { loss: number; devScore: number }[];
}

interface State {
  weights: Weights;
  moments: Weights;
  step: number;
  /** Summed over the epoch in hand. */
  loss: number;
  epochs: FineTuned["epochs"];
}

async function saveState(path: string, { weights, moments, ...counters }: State): Promise<void> {
  const tensors = { ...withPrefix("weights.", weights), ...withPrefix("moments.", moments) };
  await writeSafetensors(path, { weights: tensors, metadata: { counters: JSON.stringify(counters) } });
}

async function loadState(path: string): Promise<State> {
  const { weights: tensors, metadata } = await readSafetensors(path);
  const [weights, moments] = [underPrefix("weights.", tensors), underPrefix("moments.", tensors)];
  return { weights, moments, ...JSON.parse(metadata.counters) };
}

/** Encodes as `predict` will, with the weights in hand. */
async function encodeNow(bert: Bert, sequences: Tokens[], options: FineTuneOptions): Promise<Float32Array[]> {
  const run: RunOptions = { ...options, output: "first", precision: options.device === "cpu" ? "int8" : "float32" };
  const network = await openBertNetwork(bert, run);
  return runByLength(network, sequences, run).finally(network.close);
}

function describe({ loss, epochs }: State, stepsInEpoch: number, options: FineTuneOptions): string {
  const last = epochs.at(-1);
  const epoch = `epoch ${epochs.length + Math.sign(stepsInEpoch)} of ${options.epochs}`;
  const meanLoss = stepsInEpoch === 0 && last ? last.loss : loss / stepsInEpoch;
  return `${epoch}, loss ${meanLoss.toFixed(3)}${last ? `, dev ${last.devScore.toFixed(3)}` : ""}`;
}

/** Trains to the last epoch, leaving the best epoch's weights at `paths.best`. */
async function runEpochs(
  bert: Bert,
  paths: { latest: string; best: string },
  options: FineTuneOptions,
): Promise<State> {
  const { config } = bert;
  const objective = options.objective(bert);
  const tokenize = await loadTokenizer(options.base, Math.min(options.maxTokens, tokenLimit(config)));
  const state: State = existsSync(paths.latest)
    ? await loadState(paths.latest)
    : { weights: { ...bert.weights, ...objective.head }, moments: {}, step: 0, loss: 0, epochs: [] };
  const { weights, moments, epochs } = state;
  const model = await differentiate(objective.loss(trainableBert(new Graph(), bert)), options);
  let savedAt = performance.now();
  const checkpoint = async (): Promise<void> => {
    await saveState(paths.latest, state);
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
        const batch = packBatch(config, inputs.map(tokenize), seeded(options.seed, "dropout", step));
        const { loss, gradients } = await model.run(weights, { ...batch, feeds: { ...batch.feeds, ...feeds } });
        const rate = options.rate * warmUpThenDecay(step, total);
        adamW(weights, moments, gradients, { step, rate, weightDecay: 0.01, maxNorm: 1 });
        state.loss += loss;
        if (performance.now() - savedAt > CHECKPOINT_EVERY_MS) await checkpoint();
        if (stepsInEpoch() < batches.length) report();
      }
      const vectors = await encodeNow({ config, weights }, objective.devInputs.map(tokenize), options);
      const devScore = objective.devScore(vectors, weights);
      const isBest = epochs.every((earlier) => devScore >= earlier.devScore);
      if (isBest) await saveState(paths.best, { ...state, moments: {} });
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

/** Trains a BERT, RoBERTa or XLM-R encoder end to end, and keeps the epoch with the best dev score. */
export async function fineTune(options: FineTuneOptions): Promise<FineTuned> {
  const { base, folder } = options;
  if ((await weightsFile(base)) !== SAFETENSORS) {
    throw new InputError(
      `Only BERT, RoBERTa and XLM-R encoders with ${SAFETENSORS} can be fine-tuned, and ${base} is not one. ` +
        "Give --encoder another, or use this one frozen with --preset fast.",
    );
  }
  const [latest, best, result] = ["latest", "best", "result"].map((name) => join(folder, `${name}.safetensors`));
  const encoder = join(folder, "encoder");
  if (!existsSync(result)) {
    const bert = await loadBert(base);
    const state = await runEpochs(bert, { latest, best }, options);
    const { weights } = await loadState(best);
    await exportBert({ config: bert.config, weights }, base, encoder);
    await saveState(result, { ...state, weights: withPrefix(HEAD, underPrefix(HEAD, weights)), moments: {} });
    await Promise.all([rm(latest), rm(best)]);
  }
  const { weights: head, epochs } = await loadState(result);
  return { encoder, head, epochs };
}
