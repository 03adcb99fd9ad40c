// Which model a folder holds, while `learn` and `train` may be changing it.
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { filesOf } from "../model/manifest.js";
import type { Model } from "../model/model.js";

export interface StampedModel {
  model: Model;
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

/** Loads again if the folder changed meanwhile, so that the model is not a mix of two. */
export async function loadStamped(
  folder: string,
  load: () => Promise<Model>,
  prepare?: (model: Model) => Promise<unknown>,
): Promise<StampedModel> {
  for (;;) {
    const stamp = await stampOf(folder);
    const model = await load();
    try {
      await prepare?.(model);
      if ((await stampOf(folder)) === stamp) return { model, folder, stamp };
    } catch (error) {
      await model.close();
      throw error;
    }
    await model.close();
  }
}
