// Which model a folder holds, while `learn` and `train` may be changing it.
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { fileDigest, hashOf } from "../base/hash.js";
import { filesOf, MANIFEST } from "../model/manifest.js";
import type { Model } from "../model/model.js";
import { GRAPHS } from "../systems/folder.js";

export interface HashedModel {
  model: Model;
  /** Of the files' contents, so the same for a copy. */
  hash: string;
  folder: string;
  stamp: string;
}

/** Cheap, and changes whenever a file does. Empty while the folder cannot be read. */
export async function stampOf(folder: string): Promise<string> {
  const stamp = async (path: string): Promise<string> => {
    const { ino, size, mtimeMs } = await stat(join(folder, path));
    return `${path} ${ino} ${size} ${mtimeMs}`;
  };
  return filesOf(folder)
    .then(async (paths) => (await Promise.all(paths.map(stamp))).join("\n"))
    .catch(() => "");
}

async function hashFiles(folder: string): Promise<string> {
  const [paths, hashes] = [await filesOf(folder), [] as string[]];
  // A trained model's manifest has the digests of its other files, and loading has checked them.
  const telling = paths.includes(MANIFEST) ? paths.filter((path) => [MANIFEST, GRAPHS].includes(path)) : paths;
  for (const path of telling) hashes.push(path, await fileDigest(join(folder, path)));
  return hashOf(hashes);
}

/** Loads again if the folder changed meanwhile, so that the hash is that of the model in hand. */
export async function loadHashed(
  folder: string,
  load: () => Promise<Model>,
  prepare?: (model: Model) => Promise<unknown>,
): Promise<HashedModel> {
  for (;;) {
    const stamp = await stampOf(folder);
    const model = await load();
    try {
      const [hash] = await Promise.all([hashFiles(folder), prepare?.(model)]);
      if ((await stampOf(folder)) === stamp) return { model, hash, folder, stamp };
    } catch (error) {
      await model.close();
      throw error;
    }
    await model.close();
  }
}
