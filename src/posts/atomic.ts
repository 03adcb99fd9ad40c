import { randomBytes } from "node:crypto";
import { mkdir, open, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError } from "../engine/errors.js";
import { pathFault } from "./wording.js";

export type Chunks = string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

/** Writes a file whole or not at all, and makes its folder. Until it succeeds, what was there stays. */
export async function writeAtomically(path: string, data: Chunks): Promise<void> {
  // Through a link, the file that it points to is replaced.
  const target = await realpath(path).catch(() => path);
  const existing = await stat(target).catch(() => undefined);
  if (existing?.isDirectory()) throw unwritable(path, { code: "EISDIR" });
  // A pipe or a device cannot be replaced, only written to.
  if (existing && !existing.isFile()) return writeFile(target, data);

  const draft = join(dirname(target), `.${basename(target).slice(0, 60)}.${randomBytes(4).toString("hex")}.partial`);
  const file = await mkdir(dirname(target), { recursive: true })
    .then(() => open(draft, "wx", existing?.mode))
    .catch((error) => Promise.reject(unwritable(path, error)));
  try {
    await writeFile(file, data);
    await file.sync();
    await file.close();
    await rename(draft, target);
  } catch (error) {
    await file.close();
    await rm(draft, { force: true });
    if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
    throw new Error(`${path} was not written, as the disk is full. Free some space and run again.`, { cause: error });
  }
}

export function unwritable(path: string, error: unknown): unknown {
  const fault = pathFault((error as NodeJS.ErrnoException).code === "EEXIST" ? { code: "ENOTDIR" } : error);
  return fault ? new InputError(`${path} cannot be written, as ${fault}. Choose another path.`) : error;
}
