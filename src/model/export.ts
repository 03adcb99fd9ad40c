// A model's tuned encoders as standard Hugging Face folders, for other programs.
import { existsSync } from "node:fs";
import { readdir, rename, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { checkOptions, checkPath } from "../base/arguments.js";
import { unwritable } from "../base/atomic.js";
import { destinationOf } from "../base/destination.js";
import { InputError } from "../base/errors.js";
import { asOnlyWriter } from "../base/lock.js";
import { checkApart } from "../base/writable.js";
import { exportEncoder } from "../encoder/weights/write.js";
import { encoderFolder } from "../systems/folder.js";
import { type ModelInfo, readModelInfo } from "./manifest.js";
import { finishReplacing } from "./model-folder.js";

export interface ExportOptions {
  /** A new or empty folder. */
  out: string;
}

/** The places of the encoders that training changed. Of LACRscore's views, only those have epochs. */
function tunedPlaces(model: string, { training }: ModelInfo): number[] {
  const views = training.views as { epochs?: unknown }[] | undefined;
  const places: number[] = [];
  for (let at = 0; existsSync(encoderFolder(model, at)); at++) if (!views || views[at].epochs) places.push(at);
  return places;
}

/** Writes all or nothing, and gives the folders: `out` itself for one tuned encoder, or else one inside it for each. */
export async function exportModel(model: string, options: ExportOptions): Promise<string[]> {
  checkPath("the model's folder", model);
  checkOptions(options);
  const { out } = options;
  checkPath("out", out);
  await checkApart(out, [model], { replaced: true });
  const target = await destinationOf(out);
  if (existsSync(target) && (await readdir(target).catch(() => undefined))?.length !== 0)
    throw new InputError(`${out} exists and is not an empty folder, so it is left alone. Give --out a new name.`);
  await finishReplacing(model);
  const places = tunedPlaces(model, (await readModelInfo(model)).info);
  if (places.length === 0)
    throw new InputError(
      `${model} has no tuned encoder to export. Train with a preset that tunes one, such as default.`,
    );

  const within = (folder: string, place: number): string => (places.length > 1 ? encoderFolder(folder, place) : folder);
  const draft = join(dirname(target), `.${basename(target)}.stancegraph-export`);
  const removeDraft = (): Promise<void> => rm(draft, { recursive: true, force: true });
  async function write(): Promise<void> {
    await removeDraft();
    for (const place of places) await exportEncoder(encoderFolder(model, place), within(draft, place));
    if (existsSync(target)) await rmdir(target);
    await rename(draft, target);
  }
  await asOnlyWriter(target, () => write().finally(removeDraft)).catch((error) =>
    Promise.reject(unwritable(out, error)),
  );
  return places.map((place) => within(out, place));
}
