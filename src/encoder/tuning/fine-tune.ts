import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { OnProgress } from "../../base/progress.js";
import { Placement } from "../../tensor/backends/index.js";
import { writeSafetensors } from "../../tensor/safetensors.js";
import { underPrefix, type Weights, withPrefix } from "../../tensor/tensor.js";
import { tokenLimit } from "../architectures/index.js";
import { costOfToken, countTokens } from "../running/placed.js";
import { loadTokenizer } from "../tokenizers/index.js";
import { HEAD } from "../types.js";
import { ADAPTERS } from "../weights/adapters.js";
import { openStored, type StoredEncoder } from "../weights/stored.js";
import { encoderNames, readWeights, writeEncoder } from "../weights/write.js";
import { type Checkpoint, type Epoch, loadCheckpoint, saveCheckpoint } from "./checkpoint.js";
import { type Learner, openLearner, prefixesOf, type Recipe, startingWeights } from "./learner.js";
import type { Objective, Pretrained } from "./objective.js";

const CHECKPOINT_EVERY_MS = 120_000;
/** A step costs about this many times as much as labelling its posts. */
const PASSES_IN_A_STEP = 3;

export interface FineTuneOptions extends Recipe {
  /** The folder of the encoder to start from, as `locateTunable` gives it. */
  base: string;
  /** Holds this run's checkpoints and its result. A run that finds its own there goes on from them. */
  folder: string;
  objective(pretrained: Pretrained): Objective;
  epochs: number;
  task: string;
  onProgress?: OnProgress;
}

export interface FineTuned {
  /** A folder for each copy, from the best epoch: a standard model folder, or one with adapters alone. */
  encoders: string[];
  head: Weights;
  epochs: Epoch[];
}

type Paths = Record<"latest" | "best" | "result", string>;

function describe({ loss, epochs }: Checkpoint, stepsInEpoch: number, options: FineTuneOptions): string {
  const last = epochs.at(-1);
  if (!last && stepsInEpoch === 0) return `epoch 1 of ${options.epochs}`;
  const epoch = `epoch ${epochs.length + Math.sign(stepsInEpoch)} of ${options.epochs}`;
  const meanLoss = stepsInEpoch === 0 && last ? last.loss : loss / stepsInEpoch;
  return `${epoch}, loss ${meanLoss.toFixed(3)}${last ? `, dev ${last.devScore.toFixed(3)}` : ""}`;
}

/** Trains to the last epoch, leaving the best epoch's weights at `paths.best`. */
async function runEpochs(
  learner: Learner,
  objective: Objective,
  state: Checkpoint,
  paths: Paths,
  options: FineTuneOptions,
): Promise<void> {
  const { epochs } = state;
  let savedAt = performance.now();
  const checkpoint = async (): Promise<void> => {
    await saveCheckpoint(paths.latest, state);
    savedAt = performance.now();
  };

  while (epochs.length < options.epochs) {
    const batches = objective.batches(epochs.length);
    const total = options.epochs * batches.length;
    const stepsInEpoch = (): number => state.step - epochs.length * batches.length;
    const report = (): void => {
      const detail = describe(state, stepsInEpoch(), options);
      options.onProgress?.({ task: options.task, unit: "steps", done: state.step, total, detail });
    };
    report();
    for (const batch of batches.slice(stepsInEpoch())) {
      state.loss += await learner.step(batch, ++state.step, total);
      if (performance.now() - savedAt > CHECKPOINT_EVERY_MS) await learner.fetch().then(checkpoint);
      if (stepsInEpoch() < batches.length) report();
    }
    await learner.fetch();
    const devScore = await objective.devScore(await learner.encode(objective.devInputs), state.weights);
    const isBest = epochs.every((earlier) => devScore >= earlier.devScore);
    if (isBest) await saveCheckpoint(paths.best, { ...state, moments: {} });
    epochs.push({ loss: state.loss / batches.length, devScore });
    state.loss = 0;
    await checkpoint();
    report();
  }
}

/** One copy's, with the head where that is the architecture's own classifier. */
async function writeTuned(
  stored: StoredEncoder,
  learned: Weights,
  labels: Objective["labels"],
  folder: string,
  { adapters }: Recipe,
): Promise<void> {
  if (adapters)
    return writeSafetensors(join(folder, ADAPTERS), {
      weights: learned,
      metadata: { labels: JSON.stringify(labels ?? []) },
    });
  const frozen = encoderNames(stored).filter((name) => !(name in learned));
  await writeEncoder(stored, { ...(await readWeights(stored, frozen)), ...learned }, labels, folder);
}

/** From the latest checkpoint, or else from the pretrained weights. */
async function startOf(
  stored: StoredEncoder,
  paths: Paths,
  options: FineTuneOptions,
): Promise<[Objective, Checkpoint]> {
  const { config, uses } = stored;
  const classifier = await readWeights(
    stored,
    [...uses.keys()].filter((name) => name.startsWith(HEAD)),
  );
  const objective = options.objective({ config, classifier });
  const state: Checkpoint = existsSync(paths.latest)
    ? await loadCheckpoint(paths.latest)
    : {
        weights: { ...(await startingWeights(stored, options)), ...objective.head },
        moments: {},
        step: 0,
        loss: 0,
        epochs: [],
      };
  // The objective's losses read its own record of the head.
  for (const name of Object.keys(objective.head)) objective.head[name] = state.weights[name];
  return [objective, state];
}

async function tune(stored: StoredEncoder, paths: Paths, encoders: string[], options: FineTuneOptions): Promise<void> {
  const maxTokens = Math.min(options.maxTokens, tokenLimit(stored.config));
  const tokenize = await loadTokenizer(stored.base, maxTokens);
  let [objective, state] = await startOf(stored, paths, options);
  const inputs = objective.batches(0).flatMap((batch) => batch.inputs);
  const passes = PASSES_IN_A_STEP * encoders.length * (options.epochs - state.epochs.length);
  const placement = await Placement.of(options);
  let tries = 0;
  await placement.run(passes * countTokens(inputs, maxTokens) * costOfToken(stored), async (path) => {
    // What a failed GPU had learned since the checkpoint is lost with it.
    if (tries++ > 0) [objective, state] = await startOf(stored, paths, options);
    const backend = await placement.open(path);
    try {
      await runEpochs(
        await openLearner(stored, state, { backend, tokenize }, options),
        objective,
        state,
        paths,
        options,
      );
    } finally {
      await backend.close();
    }
  });

  const { weights } = await loadCheckpoint(paths.best);
  const head = withPrefix(HEAD, underPrefix(HEAD, weights));
  for (const [at, prefix] of prefixesOf(options).entries()) {
    const learned = { ...underPrefix(prefix, weights), ...(objective.labels && head) };
    await writeTuned(stored, learned, objective.labels, encoders[at], options);
  }
  await saveCheckpoint(paths.result, { ...state, weights: head, moments: {} });
  await Promise.all([rm(paths.latest), rm(paths.best)]);
}

/** Trains an encoder end to end, and keeps the epoch with the best dev score. */
export async function fineTune(options: FineTuneOptions): Promise<FineTuned> {
  const { base, folder } = options;
  const [latest, best, result] = ["latest", "best", "result"].map((name) => join(folder, `${name}.safetensors`));
  const encoders = prefixesOf(options).map((_, at) => join(folder, `encoder-${at + 1}`));
  if (!existsSync(result)) {
    const stored = await openStored(base);
    await tune(stored, { latest, best, result }, encoders, options).finally(stored.close);
  }
  const { weights: head, epochs } = await loadCheckpoint(result);
  return { encoders, head, epochs };
}
