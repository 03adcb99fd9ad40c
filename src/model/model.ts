import { existsSync } from "node:fs";
import { cp } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { checkOptions, checkPath } from "../base/arguments.js";
import { destinationOf } from "../base/destination.js";
import { InputError } from "../base/errors.js";
import { hashOf } from "../base/hash.js";
import { pickOptions, warnUnknown } from "../base/unused-options.js";
import { checkApart, checkWritable } from "../base/writable.js";
import { encoderDigest } from "../encoder/hub/digest.js";
import { locateEncoder } from "../encoder/hub/locate.js";
import type { Task } from "../evaluation/tasks.js";
import { checkConflicts } from "../posts/checks.js";
import { collect } from "../posts/read.js";
import { GRAPHS } from "../systems/folder.js";
import { SYSTEMS } from "../systems/index.js";
import { NLI_ENCODER } from "../systems/nli/labels.js";
import { postHash } from "../systems/post-hash.js";
import type { Learned, Query, RunOptions, Runtime, Scorer } from "../systems/system.js";
import { warnUnusedInScoring } from "../systems/unused-options.js";
import type { Precision } from "../tensor/program.js";
import { annotator } from "./annotate.js";
import { labelledPosts, type PostSource } from "./input.js";
import { type ModelInfo, readModelInfo } from "./manifest.js";
import { finishReplacing, writeModelFolder } from "./model-folder.js";
import { LEARN_OPTIONS, PREDICT_OPTIONS } from "./option-names.js";
import { type PredictOptions, predictRows, predictToFile } from "./predict.js";
import { resolveRuntime } from "./runtime.js";
import type { Prediction } from "./stream.js";

export interface LearnOptions extends Omit<PredictOptions, "evidence" | "emotion"> {
  /** Labels the posts with the model itself, whatever stances they have, and adds those that accept or reject. */
  predicted?: boolean;
}

export interface Model {
  /** How it was trained. Absent where it was not. */
  readonly info?: ModelInfo;
  /** Of its content: the same for a copy, and another after `learn`. Each row's `model` ends in it. */
  readonly hash: string;
  /** What it predicts. */
  readonly task: Task;
  /** The claims that it has labelled posts for. */
  readonly claims: readonly string[];
  /** What its encoders run in now. Under `auto`, a large job may move them to a GPU. */
  readonly precision: Precision;
  /** Whether a post's row depends on the other posts of the call. */
  readonly needsWholeInput: boolean;
  /** A row for each post and claim, in input order. */
  predict(posts: PostSource, options?: PredictOptions): Promise<Prediction[]>;
  /** The same rows a chunk at a time, in memory that does not grow with the files. */
  stream(posts: PostSource, options?: PredictOptions): AsyncGenerator<Prediction[]>;
  /** Writes them to a file, or to standard output for "-". A run that was killed goes on where it stopped. */
  predictToFile(posts: PostSource, out: string, options?: PredictOptions): Promise<number>;
  /** Adds labelled posts to the graphs, here and in the model's folder, with no training. */
  learn(posts: PostSource, options?: LearnOptions): Promise<Learned>;
  wasTrainedOn(post: Query): boolean;
  /** Copies the model to another folder. */
  save(out: string): Promise<void>;
  close(): Promise<void>;
}

/** What a model was opened from. */
interface Origin {
  name: string;
  /** Of all that it holds but its graphs. */
  digest: string;
  /** Its folders, and the parses that it reads. */
  files: string[];
}

interface Home {
  folder: string;
  info: ModelInfo;
  release?(): Promise<void>;
}

function toModel(scorer: Scorer, { name, digest, files }: Origin, runtime: Runtime, home?: Home): Model {
  const { onProgress, onWarning } = runtime;
  const { scorerFor, close: closeAnnotator } = annotator(scorer, () => `${name}, ${model.hash}`, runtime);
  let closing: Promise<void> | undefined;
  const withDefaults = <T extends PredictOptions>(call: string, options?: T, names: object = PREDICT_OPTIONS): T => {
    if (closing) throw new InputError("This model is closed. Load it again.");
    checkOptions(options ?? {});
    const all = { onProgress, onWarning, ...options } as T;
    warnUnknown(call, all, names);
    return pickOptions(all, names);
  };
  const model: Model = {
    info: home?.info,
    get hash() {
      return hashOf([digest, scorer.graphsDigest]);
    },
    task: scorer.task ?? "stance",
    get claims() {
      return scorer.claims ?? [];
    },
    get precision() {
      return scorer.precision;
    },
    needsWholeInput: scorer.needsWholeInput ?? false,
    predict: async (posts, options) =>
      collect(predictRows(scorerFor(options), posts, withDefaults("predict", options))),
    stream: (posts, options) => predictRows(scorerFor(options), posts, withDefaults("stream", options)),
    predictToFile: async (posts, out, options) =>
      predictToFile(scorerFor(options), posts, out, withDefaults("predictToFile", options), files),
    async learn(source, given) {
      const options = withDefaults<LearnOptions>("learn", given, LEARN_OPTIONS);
      if (!scorer.learn)
        throw new InputError("This model has no graphs to add posts to. Train one with --system lacrscore.");
      if (home) await checkWritable(join(home.folder, GRAPHS));
      if (options.predicted) return scorer.learn(await collect(predictRows(scorer, source, options)), true);
      const posts = await labelledPosts(source, options, model.claims);
      const conflicts = checkConflicts(posts);
      if (conflicts) options.onWarning?.(conflicts);
      return scorer.learn(posts, false);
    },
    wasTrainedOn(post) {
      if (typeof post?.text !== "string") throw new InputError("Give wasTrainedOn a post such as { claim, text }.");
      return scorer.trainedOn.has(postHash(post));
    },
    async save(out) {
      if (!home) throw new InputError("This model was not trained, so there is nothing to save.");
      checkPath("the model's folder", out);
      // The model is there already, as `learn` saves at once.
      if ((await destinationOf(out)) === (await destinationOf(home.folder))) return;
      await writeModelFolder(out, (draft) => cp(home.folder, draft, { recursive: true, dereference: true }), files);
    },
    close() {
      closing ??= scorer.close().then(closeAnnotator).then(home?.release);
      return closing;
    },
  };
  return model;
}

async function filesOfModel(folder: string, { parses = [], encodings }: Runtime): Promise<string[]> {
  const files = [folder, parses].flat().map((path) => resolve(path));
  if (encodings !== undefined) await checkApart(encodings, files, { option: "encodings" });
  return files;
}

export async function openModel(folder: string, runtime: Runtime, release?: Home["release"]): Promise<Model> {
  await finishReplacing(folder);
  const { info, digest } = await readModelInfo(folder);
  const { settings, training } = info;
  const home = { folder: resolve(folder), info, release };
  const files = await filesOfModel(home.folder, runtime);
  const system = await SYSTEMS[settings.system]();
  const name = `${settings.system} ${settings.preset}, trained on ${training.posts} posts`;
  return toModel(await system.open(home.folder, runtime, settings), { name, digest, files }, runtime, home);
}

/** Loads the model in a folder that `train` wrote. It uses no network. */
export async function loadModel(folder: string, options: RunOptions = {}): Promise<Model> {
  checkPath("the model's folder", folder);
  const model = await openModel(folder, await resolveRuntime(options));
  warnUnusedInScoring((model.info as ModelInfo).settings.system, options);
  return model;
}

/** A model that needs no labels: a post that entails a claim accepts it, and one that contradicts it rejects it. */
export async function loadNliModel(options: RunOptions & { encoder?: string } = {}): Promise<Model> {
  const [runtime, { openNli }] = await Promise.all([resolveRuntime(options), import("../systems/nli/index.js")]);
  const { encoder = NLI_ENCODER } = options;
  warnUnusedInScoring("nli", options);
  const folder = await locateEncoder(encoder, runtime.onProgress);
  const files = [folder, ...(await filesOfModel(existsSync(encoder) ? encoder : folder, runtime))];
  const origin = { name: `${basename(encoder)}, untrained`, digest: await encoderDigest(folder), files };
  return toModel(await openNli(encoder, runtime), origin, runtime);
}
