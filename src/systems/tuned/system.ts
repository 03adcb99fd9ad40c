// Makes a system of a head: an encoder is tuned under it, and its probabilities are calibrated on dev.
import { join } from "node:path";
import type { Config, RawConfig } from "../../encoder/architectures/architecture.js";
import { ARCHITECTURE_NAMES, architectureOf } from "../../encoder/architectures/index.js";
import { cached } from "../../encoder/cached.js";
import { encoderDigest, fileDigest } from "../../encoder/digest.js";
import { openEncoder } from "../../encoder/encoder.js";
import { CONFIG, copyEncoder, readJson, SAFETENSORS, weightsFile } from "../../encoder/files.js";
import { fineTune } from "../../encoder/fine-tune.js";
import { locateEncoder } from "../../encoder/locate.js";
import { loadTokenizer, type Tokenize } from "../../encoder/tokenizer.js";
import { tokenLimit } from "../../encoder/transformer.js";
import type { EncoderInput } from "../../encoder/types.js";
import { InputError } from "../../engine/errors.js";
import { type Calibration, calibrate, type Scored, verdictOf } from "../../evaluation/calibration.js";
import { macroF1 } from "../../evaluation/scores.js";
import { truthOf } from "../../evaluation/tasks.js";
import type { Parses, Word } from "../../posts/conllu.js";
import { evenPieces } from "../../tensor/lists.js";
import { readSafetensors, writeSafetensors } from "../../tensor/safetensors.js";
import type { Weights } from "../../tensor/tensor.js";
import { asStatement, claimNumbering, distinctClaims } from "../claims.js";
import { hashOf, postHash } from "../hash.js";
import { encoderFolder } from "../manifest.js";
import { parsesFor } from "../needs.js";
import type { Settings } from "../settings.js";
import {
  type LabelledPost,
  type Query,
  type Runtime,
  refuseEvidence,
  type Scorer,
  type System,
  type TrainingJob,
  type TrainingReport,
} from "../system.js";
import { type Head, headObjective, openHead, type Reading } from "./head.js";
import { RECIPES, type Recipes, rateFor } from "./recipes.js";

const STATE = "head.safetensors";
const MAX_TOKENS = 128;
/** A head that had few steps is right but timid. Held to its own scale, it would lose to the offsets. */
const WEIGHT_SPREAD = 2;
/** Posts that are encoded at a time. A vector for each token takes room. */
const AT_A_TIME = { first: 8192, tokens: 512 };

/** What is a system's own. `Kept` is what it takes from the training data to read posts with, as JSON. */
export interface Design<Features = undefined, Kept = undefined> {
  recipes?: Recipes;
  head(settings: Settings): Head<Features>;
  /** For a system that reads parses. */
  syntax?: {
    keep(parses: Word[][], job: TrainingJob): Promise<Kept>;
    reader(kept: Kept, tokenize: Tokenize): Promise<(input: EncoderInput, words: Word[]) => Reading<Features>>;
  };
}

interface State<Kept> {
  kept: Kept;
  plainClaims?: boolean;
  claims: string[];
  trainedOn: string[];
  calibration: Calibration;
}

/** All that one training or one open model works with. */
interface Setup<F, K> {
  design: Design<F, K>;
  settings: Settings;
  runtime: Runtime;
  parses?: Parses;
}

async function configIn(encoder: string): Promise<Config> {
  const raw = await readJson<RawConfig>(encoder, CONFIG);
  return architectureOf(raw).configOf(raw);
}

async function openReader<F, K>(
  { design, settings, parses }: Setup<F, K>,
  { kept, plainClaims }: Pick<State<K>, "kept" | "plainClaims">,
  encoder: string,
): Promise<(queries: readonly Query[]) => Promise<Reading<F>[]>> {
  const limit = Math.min(MAX_TOKENS, tokenLimit(await configIn(encoder)));
  const withSyntax = await design.syntax?.reader(kept, await loadTokenizer(encoder, limit));
  return (queries) =>
    Promise.all(
      queries.map(async (query) => {
        const { text, claim } = query;
        const input = settings.postOnly ? { text } : { text, pair: plainClaims ? claim : asStatement(claim) };
        return withSyntax && parses ? withSyntax(input, await parses.wordsOf(query)) : { input };
      }),
    );
}

/** From posts to their scores before calibration, with the encoders in a model's folder. */
async function openScores<F, K>(
  setup: Setup<F, K>,
  folder: string,
  weights: Weights,
  state: Omit<State<K>, "calibration">,
) {
  const { design, settings, runtime } = setup;
  const [head, first, numberOf] = [design.head(settings), encoderFolder(folder, 0), claimNumbering(state.claims)];
  const { copies = 1, output = "first" } = head;
  const read = await openReader(setup, state, first);
  const trained = await openHead(head, weights, await configIn(first), settings.task);
  const encoders = await Promise.all(
    Array.from({ length: copies }, (_, copy) =>
      openEncoder(encoderFolder(folder, copy), { ...runtime, output, maxTokens: MAX_TOKENS }),
    ),
  );
  // Vectors for each token are too large to remember from one piece to the next.
  const remembering = output === "first" ? encoders.map(cached) : undefined;
  return {
    precision: encoders[0].precision,
    async of(queries: readonly Query[]): Promise<Scored[]> {
      const pieces: number[][][] = [];
      for (const piece of evenPieces(queries, AT_A_TIME[output])) {
        const readings = await read(piece);
        const inputs = readings.map(({ input }) => input);
        pieces.push(
          await trained.logits(
            await Promise.all((remembering ?? encoders.map(cached)).map(({ vectors }) => vectors(inputs))),
            readings,
          ),
        );
      }
      // A calibration has three places. It never gives the one that premises lack.
      return pieces.flat().map(([a, b, c = 0], at) => ({ claim: numberOf(queries[at].claim), scores: [[a, b, c]] }));
    },
    async close(): Promise<void> {
      await Promise.all([trained, ...encoders].map((part) => part.close()));
    },
  };
}

async function train<F, K>(setup: Setup<F, K>, job: TrainingJob): Promise<TrainingReport> {
  const { design, settings, runtime, parses } = setup;
  const { task, seed, loss } = settings;
  const [recipe, head] = [(design.recipes ?? RECIPES)[settings.preset], design.head(settings)];
  const { encoder = recipe.encoder, epochs = recipe.epochs } = settings;
  for (const post of job.dev) parses?.check(post);
  const words = parses ? await Promise.all(job.train.map(parses.wordsOf)) : [];
  const known = {
    kept: (await design.syntax?.keep(words, job)) as K,
    plainClaims: recipe.plainClaims,
    claims: distinctClaims([...job.train, ...job.dev].map(({ claim }) => claim)),
    trainedOn: job.train.map(postHash),
  };

  const base = await locateEncoder(encoder, runtime.onProgress);
  if ((await weightsFile(base)) !== SAFETENSORS)
    throw new InputError(
      `${settings.system} tunes its encoder, and ${encoder} cannot be tuned. Use one of these kinds: ${ARCHITECTURE_NAMES}.`,
    );
  const read = await openReader(setup, known, base);
  const examples = async (posts: readonly LabelledPost[]) =>
    (await read(posts)).map((reading, at) => ({ ...reading, truth: truthOf(posts[at]) }));
  const lesson = {
    task,
    seed,
    epochs,
    batch: recipe.batch,
    train: await examples(job.train),
    dev: await examples(job.dev),
  };
  const plan = { ...recipe, epochs, rate: settings.rate ?? recipe.rate ?? rateFor(await configIn(base)) };
  // A checkpoint serves only a run that would have made the same one.
  const key = hashOf([settings.system, loss, plan, lesson, runtime.device, await encoderDigest(base)]);
  const tuned = await fineTune({
    ...runtime,
    ...plan,
    base,
    folder: join(job.checkpoints, key),
    copies: head.copies,
    output: head.output,
    objective: (transformer) => headObjective(head, transformer, lesson),
    seed,
    maxTokens: MAX_TOKENS,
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
    version: hashOf([await fileDigest(join(folder, STATE)), parses?.version]),
    task: settings.task,
    precision: scores.precision,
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
