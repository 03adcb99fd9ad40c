// Makes a system of a head: an encoder is tuned under it, and its probabilities are calibrated on dev.
import { join } from "node:path";
import { copyEncoder } from "../../encoder/hub/files.js";
import { locateTunable } from "../../encoder/hub/locate.js";
import { fineTune } from "../../encoder/tuning/fine-tune.js";
import { TUNED_TOKENS } from "../../encoder/types.js";
import { readConfig } from "../../encoder/weights/stored.js";
import { calibrate, verdictOf } from "../../evaluation/calibration.js";
import { macroF1 } from "../../evaluation/scores.js";
import { truthOf } from "../../evaluation/tasks.js";
import { distinctClaims } from "../../language/claims.js";
import { readSafetensors, writeSafetensors } from "../../tensor/safetensors.js";
import { checkpointFolder } from "../checkpoint-folder.js";
import { encoderFolder } from "../folder.js";
import { parsesFor } from "../needs.js";
import { postHash } from "../post-hash.js";
import {
  type LabelledPost,
  refuseEvidence,
  type Scorer,
  type System,
  type TrainingJob,
  type TrainingReport,
} from "../system.js";
import { headObjective } from "./objective.js";
import { rateFor, recipeFor } from "./recipes.js";
import { type Design, openReader, openScores, type Setup, type State } from "./scores.js";

const STATE = "head.safetensors";
/** A head that had few steps is right but timid. Held to its own scale, it would lose to the offsets. */
const WEIGHT_SPREAD = 2;

async function train<F, K>(setup: Setup<F, K>, job: TrainingJob): Promise<TrainingReport> {
  const { design, settings, runtime, parses } = setup;
  const { task, seed, loss } = settings;
  const recipe = recipeFor(settings);
  const head = design.head(settings);
  const { encoder, epochs } = recipe;
  for (const post of job.dev) parses?.check(post);
  const words = parses ? await Promise.all(job.train.map(parses.wordsOf)) : [];
  const known = {
    kept: (await design.syntax?.keep(words, job)) as K,
    plainClaims: recipe.plainClaims,
    claims: distinctClaims([...job.train, ...job.dev].map(({ claim }) => claim)),
    trainedOn: job.train.map(postHash),
  };

  const base = await locateTunable(encoder, runtime.onProgress);
  const read = await openReader(setup, known, base);
  const examples = async (posts: readonly LabelledPost[]) =>
    (await read(posts)).map((reading, at) => ({ ...reading, truth: truthOf(posts[at]) }));
  const set = {
    task,
    seed,
    epochs,
    batch: recipe.batch,
    train: await examples(job.train),
    dev: await examples(job.dev),
  };
  const plan = { ...recipe, rate: recipe.rate ?? rateFor(await readConfig(base)) };
  const tuned = await fineTune({
    ...runtime,
    ...plan,
    base,
    folder: await checkpointFolder(job, base, [settings.system, loss, plan, set]),
    copies: head.copies,
    output: head.output,
    objective: (pretrained) => headObjective(head, pretrained, set),
    seed,
    maxTokens: TUNED_TOKENS,
    task: `Tuning ${encoder}`,
  });
  for (const [copy, from] of tuned.encoders.entries()) await copyEncoder(from, encoderFolder(job.folder, copy));

  const labels = [...new Set(job.train.map(truthOf))].sort();
  const scores = await openScores(setup, job.folder, tuned.head, known);
  const dev = (await scores.of(job.dev).finally(scores.close)).map((scored, at) => ({
    ...scored,
    truth: truthOf(job.dev[at]),
  }));
  const calibration = calibrate(
    dev.filter(({ truth }) => labels.includes(truth)),
    1,
    labels,
    { weightSpread: WEIGHT_SPREAD },
  );
  const state: State<K> = { ...known, calibration };
  await writeSafetensors(join(job.folder, STATE), { weights: tuned.head, metadata: { state: JSON.stringify(state) } });
  const outcomes = dev.map((post) => ({ ...post, ...verdictOf(calibration, post) }));
  return { devMacroF1: dev.length > 0 ? macroF1(outcomes) : undefined, encoder, rate: plan.rate, epochs: tuned.epochs };
}

async function open<F, K>(setup: Setup<F, K>, folder: string): Promise<Scorer> {
  const { settings, parses } = setup;
  const { weights, metadata } = await readSafetensors(join(folder, STATE));
  const state: State<K> = JSON.parse(metadata.state);
  const scores = await openScores(setup, folder, weights, state);
  return {
    parsesDigest: parses?.version,
    task: settings.task,
    get precision() {
      return scores.precision;
    },
    claims: state.claims,
    trainedOn: new Set(state.trainedOn),
    check: parses?.check,
    async score(queries, evidence) {
      refuseEvidence(settings.system, evidence);
      return (await scores.of(queries)).map((scored) => verdictOf(state.calibration, scored));
    },
    async close() {
      await Promise.all([scores.close(), parses?.close()]);
    },
  };
}

export function tunedSystem<F, K>(design: Design<F, K>): System {
  return {
    async train(job) {
      const parses = await parsesFor(job.settings.system, job.runtime);
      return train({ ...job, design, parses }, job).finally(parses?.close);
    },
    async open(folder, runtime, settings) {
      const parses = await parsesFor(settings.system, runtime);
      return open({ design, settings, runtime, parses }, folder).catch(async (error) => {
        await parses?.close();
        throw error;
      });
    },
  };
}
