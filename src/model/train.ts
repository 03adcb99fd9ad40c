import { rm } from "node:fs/promises";
import { join } from "node:path";
import { checkOptions } from "../base/arguments.js";
import { destinationOf } from "../base/destination.js";
import { InputError } from "../base/errors.js";
import { temporaryFolder } from "../base/spool.js";
import { checkApart, checkFolderWritable, type Inputs } from "../base/writable.js";
import { labelOf } from "../evaluation/tasks.js";
import { checkConflicts, checkOverlap } from "../posts/checks.js";
import { SYSTEMS } from "../systems/index.js";
import { type SystemFiles, suitedSettings } from "../systems/needs.js";
import type { Settings, SettingsInput } from "../systems/settings.js";
import type { LabelledPost, RunOptions } from "../systems/system.js";
import { warnUnusedInTraining } from "../systems/unused-options.js";
import { filesRead } from "./files-read.js";
import { type InputOptions, labelledPosts, nameOf, type PostSource, withClaimsRead } from "./input.js";
import { writeModelInfo } from "./manifest.js";
import { type Model, openModel } from "./model.js";
import { writeModelFolder } from "./model-folder.js";
import { resolveRuntime } from "./runtime.js";
import { holdOut } from "./split.js";

export interface TrainOptions extends SettingsInput, SystemFiles, RunOptions, InputOptions {
  /** The model's folder. Without it, the model lives in a temporary folder until it is closed. */
  out?: string;
  /** Labelled posts to choose settings and calibrate on. Default: 15% of the training posts, held out. */
  dev?: PostSource;
  /** A folder to keep tuned encoders in, for later runs on the same posts to reuse. */
  checkpoints?: string;
}

async function readData(
  source: PostSource,
  given: TrainOptions,
  { seed, task }: Settings,
): Promise<Record<"train" | "dev", LabelledPost[]>> {
  const options = await withClaimsRead(given);
  const posts = await labelledPosts(source, options);
  if (posts.every((post) => post[task] === posts[0][task])) {
    throw new InputError(
      `${nameOf(source)}: every labelled post is "${labelOf(posts[0], task)}". Training needs at least two ${task === "stance" ? "stances" : "labels"}.`,
    );
  }
  const data =
    options.dev === undefined ? holdOut(posts, seed) : { train: posts, dev: await labelledPosts(options.dev, options) };
  const overlap = checkOverlap(data.train, data.dev);
  for (const warning of [checkConflicts(posts), overlap && `Dev set: ${overlap}`])
    if (warning) options.onWarning?.(warning);
  return data;
}

/** Refuses folders for checkpoints and encodings that cannot be written, or that lie in something that is read. */
export async function checkWorkFolders({ checkpoints, encodings }: TrainOptions, inputs: Inputs): Promise<void> {
  if (checkpoints !== undefined) await checkFolderWritable(checkpoints, inputs, "--checkpoints");
  if (encodings !== undefined) await checkApart(encodings, inputs, { option: "encodings" });
}

/** Trains a model on labelled posts. A run that was killed goes on from its last checkpoint when it is repeated. */
export async function train(source: PostSource, options: TrainOptions = {}): Promise<Model> {
  checkOptions(options);
  const settings = suitedSettings(options);
  warnUnusedInTraining(settings, options);
  return trainWith(settings, source, options);
}

/** `train`, for a caller that has checked the settings. */
export async function trainWith(settings: Settings, source: PostSource, options: TrainOptions): Promise<Model> {
  const inputs = filesRead(source, options);
  await checkWorkFolders(options, [...inputs, options.out]);
  const data = await readData(source, options, settings);
  const [runtime, system] = await Promise.all([resolveRuntime(options), SYSTEMS[settings.system]()]);
  const temporary = options.out === undefined ? await temporaryFolder() : undefined;
  const out = options.out ?? join(temporary as string, "model");
  const release = async (): Promise<void> => {
    if (temporary) await rm(temporary, { recursive: true, force: true });
  };
  try {
    const fill = async (folder: string, work: string): Promise<void> => {
      const report = await system.train({
        ...data,
        settings,
        runtime,
        lexicon: options.lexicon,
        folder,
        checkpoints: options.checkpoints ?? work,
      });
      const { device } = runtime.placement;
      const training = { posts: data.train.length, devPosts: data.dev.length, device, ...report };
      await writeModelInfo(folder, { settings, training });
    };
    await writeModelFolder(out, fill, inputs);
    return await openModel(await destinationOf(out), runtime, release);
  } catch (error) {
    await release();
    throw error;
  }
}
