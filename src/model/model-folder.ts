// Changes to a model's folder that a kill, a full disk or a second writer cannot leave half done.

import { existsSync } from "node:fs";
import { mkdir, readdir, rename, rm, rmdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { checkPath } from "../base/arguments.js";
import { unwritable } from "../base/atomic.js";
import { destinationOf } from "../base/destination.js";
import { InputError } from "../base/errors.js";
import { asOnlyWriter } from "../base/lock.js";
import { listed } from "../base/wording.js";
import { checkApart, type Inputs } from "../base/writable.js";
import { whileUnchanged } from "../systems/folder.js";
import { findManifest, MANIFEST } from "./manifest.js";

/** What we or a file browser leave in a folder, and nobody would miss. */
const LITTER = /^(\..*\.(partial|lock)|\.DS_Store|Thumbs\.db)$/;

/** `work` lies beside the model. `draft` becomes `ready` when it is whole, and only then does the old model make way. */
async function placesOf(out: string): Promise<Record<"target" | "work" | "draft" | "ready" | "replaced", string>> {
  const target = await destinationOf(out);
  const work = join(dirname(target), `.${basename(target)}.stancegraph-work`);
  return { target, work, draft: join(work, "draft"), ready: join(work, "ready"), replaced: join(work, "replaced") };
}

/** Only an empty folder, or a model and nothing else, may be replaced. */
async function checkReplaceable(out: string): Promise<void> {
  const folder = await destinationOf(out);
  if (!existsSync(folder)) return;
  const entries = (await readdir(folder).catch(() => undefined))?.filter((entry) => !LITTER.test(entry));
  const manifest = await findManifest(folder);
  if (!entries || (!manifest && entries.length > 0)) {
    throw new InputError(`${out} exists and is not a model, so it is left alone. Give --out a new name.`);
  }
  const foreign = entries.filter((entry) => entry !== MANIFEST && !manifest?.files.includes(entry));
  if (foreign.length > 0) {
    throw new InputError(`${out} holds ${listed(foreign)} beside the model. Move that away, or give --out a new name.`);
  }
  if (folder === process.cwd() || (await stat(folder)).dev !== (await stat(dirname(folder))).dev) {
    throw new InputError(
      `${out} is the current folder or a disk's top, and cannot be replaced. Name a folder inside it.`,
    );
  }
}

/** A folder cannot take another's place in one step. This takes the second, also for a run that was killed before it. */
export async function finishReplacing(out: string): Promise<void> {
  const { target, ready } = await placesOf(out);
  if (existsSync(target) || !existsSync(ready)) return;
  await rename(ready, target).catch((error) => existsSync(target) || Promise.reject(unwritable(out, error)));
}

/**
 * Writes a model whole or not at all: `fill` works in a draft folder, which then takes the place of `out`.
 * `work` is for checkpoints. It outlives a run that fails, and goes when one succeeds.
 */
export async function writeModelFolder(
  out: string,
  fill: (draft: string, work: string) => Promise<void>,
  inputs: Inputs = [],
): Promise<void> {
  checkPath("the model's folder", out);
  await finishReplacing(out);
  const { target, work, draft, ready, replaced } = await placesOf(out);
  for (const folder of [out, work]) await checkApart(folder, inputs, { replaced: true });
  await checkReplaceable(out);
  const remove = (...folders: string[]) => Promise.all(folders.map((at) => rm(at, { recursive: true, force: true })));

  async function write(): Promise<void> {
    await remove(draft, ready, replaced);
    try {
      await mkdir(draft, { recursive: true });
      await fill(draft, work);
      await checkReplaceable(out);
    } catch (error) {
      await remove(draft);
      await rmdir(work).catch(() => {}); // It stays if it holds checkpoints.
      throw error;
    }
    await rename(draft, ready);
    if (existsSync(target)) await whileUnchanged(target, () => rename(target, replaced));
    await finishReplacing(target);
    await remove(work);
  }

  await asOnlyWriter(target, write).catch((error) => Promise.reject(unwritable(out, error)));
}
