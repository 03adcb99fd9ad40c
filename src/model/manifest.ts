// model.json: how a model was made, and what its folder must hold.

import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../base/errors.js";
import { fileDigest, hashOf } from "../base/hash.js";
import { listed } from "../base/wording.js";
import { damaged, GRAPHS } from "../systems/folder.js";
import { SYSTEM_NAMES } from "../systems/names.js";
import { parseSettings, type Settings } from "../systems/settings.js";
import type { TrainingReport } from "../systems/system.js";

export const MANIFEST = "model.json";
const FORMAT = "stancegraph-model";
/** A new version needs a folder of its own in test/systems/fixtures, and the earlier ones must still open. */
export const FORMAT_VERSION = 2;
/** Format 1 has every tuned encoder whole, which format 2 still allows, so it needs no migration. */
const READABLE = [1, FORMAT_VERSION];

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
  /** The SHA-256 of the files that `predict` reads. */
  digests: Record<string, string>;
}

/** Every file's path within the folder. Hidden ones are drafts, locks, or the operating system's. */
export async function filesOf(folder: string, below = ""): Promise<string[]> {
  const names = (await readdir(join(folder, below))).filter((name) => !name.startsWith("."));
  const paths = names.map(async (name) => {
    const path = below + name;
    return (await stat(join(folder, path))).isDirectory() ? filesOf(folder, `${path}/`) : path;
  });
  return (await Promise.all(paths)).flat().sort();
}

/** Git and editors may change the line ends of a text. */
async function digestOf(path: string): Promise<string> {
  return path.endsWith(".json")
    ? hash("sha256", (await readFile(path, "utf8")).replaceAll("\r", ""))
    : fileDigest(path);
}

export async function findManifest(folder: string): Promise<Manifest | undefined> {
  const manifest = await readFile(join(folder, MANIFEST), "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  return manifest?.format === FORMAT && Array.isArray(manifest.files) ? manifest : undefined;
}

export async function writeModelInfo(folder: string, info: ModelInfo): Promise<void> {
  const paths = await filesOf(folder);
  const read = paths.filter((path) => path !== GRAPHS);
  const digests = Object.fromEntries(await Promise.all(read.map(async (at) => [at, await digestOf(join(folder, at))])));
  const files = await readdir(folder);
  const manifest: Manifest = { format: FORMAT, formatVersion: FORMAT_VERSION, ...info, files, digests };
  await writeFile(join(folder, MANIFEST), `${JSON.stringify(manifest, null, 2)}\n`);
}

/**
 * Refuses a folder that is not a whole model of a format that we read. `digest` stands for the settings and for every
 * file but the graphs.
 */
export async function readModelInfo(folder: string): Promise<{ info: ModelInfo; digest: string }> {
  const manifest = await findManifest(folder);
  if (!manifest) {
    const cause = existsSync(folder) ? `it has no readable ${MANIFEST} of ours` : "there is no such folder";
    throw new InputError(`${folder} is not a model: ${cause}. Give the folder that "stancegraph train" wrote.`);
  }
  const { formatVersion, settings, training, files, digests } = manifest;
  if (!READABLE.includes(formatVersion) || !SYSTEM_NAMES.includes(settings?.system)) {
    throw new InputError(
      `${folder} is a ${settings?.system} model in format ${formatVersion}, and this version reads formats ` +
        `${READABLE.join(" and ")}. Update stancegraph, or train the model again.`,
    );
  }
  if (!training || !digests) throw damaged(folder, `${MANIFEST} is not whole`);
  const missing = [...files, ...Object.keys(digests)].filter((file) => !existsSync(join(folder, file)));
  if (missing.length > 0) throw damaged(folder, `it lacks ${listed(missing)}`);
  for (const [file, digest] of Object.entries(digests)) {
    if ((await digestOf(join(folder, file))) !== digest) throw damaged(folder, `${file} is not as training wrote it`);
  }
  // The encoder counts by its files, and not by the path that it was copied from.
  const digest = hashOf([{ ...settings, encoder: undefined }, digests]);
  return { info: { settings: parseSettings(settings), training }, digest };
}
