import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, realpath, rename, rm, rmdir, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { InputError } from "../engine/errors.js";
import { unwritable } from "../posts/atomic.js";
import { listed } from "../posts/wording.js";
import { SYSTEM_NAMES } from "./names.js";
import type { Settings } from "./settings.js";
import type { TrainingReport } from "./system.js";

const MANIFEST = "model.json";
const FORMAT = "stancegraph-model";
const FORMAT_VERSION = 1;

/** How a model was made. */
export interface ModelInfo {
  settings: Settings;
  training: { posts: number; devPosts: number; device: string } & TrainingReport;
}

interface Manifest extends ModelInfo {
  format: typeof FORMAT;
  formatVersion: number;
  /** What else the folder holds. Anything more is the user's. */
  files: string[];
}

/** Where a model keeps each of its encoders, counted from 0. */
export function encoderFolder(model: string, place: number): string {
  return join(model, `encoder-${place + 1}`);
}

async function findManifest(folder: string): Promise<Manifest | undefined> {
  const manifest = await readFile(join(folder, MANIFEST), "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  return manifest?.format === FORMAT && Array.isArray(manifest.files) ? manifest : undefined;
}

export async function readModelInfo(folder: string): Promise<ModelInfo> {
  const manifest = await findManifest(folder);
  if (!manifest) {
    const cause = existsSync(folder) ? `it has no readable ${MANIFEST} of ours` : "there is no such folder";
    throw new InputError(`${folder} is not a model: ${cause}. Give the folder that "stancegraph train" wrote.`);
  }
  const { formatVersion, settings, training, files } = manifest;
  if (formatVersion !== FORMAT_VERSION || !SYSTEM_NAMES.includes(settings?.system)) {
    throw new InputError(
      `${folder} is a ${settings?.system} model in format ${formatVersion}, and this version reads format ` +
        `${FORMAT_VERSION}. Update stancegraph, or train the model again.`,
    );
  }
  const missing = files.filter((file) => !existsSync(join(folder, file)));
  if (missing.length > 0)
    throw new InputError(`${folder} lacks ${listed(missing)}. Copy the whole folder, or train again.`);
  return { settings, training };
}

export async function writeModelInfo(folder: string, info: ModelInfo): Promise<void> {
  const manifest: Manifest = { format: FORMAT, formatVersion: FORMAT_VERSION, ...info, files: await readdir(folder) };
  await writeFile(join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
}

/** Only an empty folder, or a model and nothing else, may be replaced. */
async function checkReplaceable(out: string): Promise<void> {
  if (!existsSync(out)) return;
  const entries = await readdir(out).catch(() => undefined);
  const manifest = await findManifest(out);
  if (!entries || (!manifest && entries.length > 0)) {
    throw new InputError(`${out} exists and is not a model, so it is left alone. Give --out a new name.`);
  }
  const foreign = entries.filter((entry) => entry !== MANIFEST && !manifest?.files.includes(entry));
  if (foreign.length > 0) {
    throw new InputError(`${out} holds ${listed(foreign)} beside the model. Move that away, or give --out a new name.`);
  }
}

/**
 * Writes a model whole or not at all: `fill` works in a draft folder, which then takes the place of `out`.
 * `work` is for checkpoints. It lies beside `out`, outlives a run that fails, and goes when one succeeds.
 */
export async function writeModelFolder(
  out: string,
  fill: (draft: string, work: string) => Promise<void>,
): Promise<void> {
  await checkReplaceable(out);
  const target = await realpath(out).catch(() => resolve(out));
  const work = join(dirname(target), `.${basename(target)}.stancegraph-work`);
  const mine = await mkdir(work, { recursive: true })
    .then(() => mkdtemp(join(work, "draft-")))
    .catch((error) => Promise.reject(unwritable(out, error)));
  const draft = join(mine, "model");
  try {
    await mkdir(draft);
    await fill(draft, work);
    await checkReplaceable(out);
  } catch (error) {
    await rm(mine, { recursive: true, force: true });
    await rmdir(work).catch(() => {}); // It stays if it holds checkpoints.
    throw error;
  }
  if (existsSync(target)) await rename(target, join(mine, "replaced"));
  await rename(draft, target);
  await rm(work, { recursive: true });
}
