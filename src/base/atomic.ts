import { randomBytes } from "node:crypto";
import { mkdir, open, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { destinationOf } from "./destination.js";
import { InputError, ResourceError } from "./errors.js";
import { pathFault } from "./wording.js";

export type Chunks = string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

/** Writes a file whole or not at all, and makes its folder. Until it succeeds, what was there stays. */
export async function writeAtomically(path: string, data: Chunks): Promise<void> {
  // Through a link, the file that it points to is replaced.
  const target = await destinationOf(path);
  const existing = (await stat(target).catch(() => undefined)) ?? (await stat(path).catch(() => undefined));
  if (existing?.isDirectory()) throw unwritable(path, { code: "EISDIR" });
  // A pipe or a device cannot be replaced, only written to.
  if (existing && !existing.isFile()) return writeFile(path, data);

  const prefix = `.${basename(target).slice(0, 60)}.`;
  await removeAbandonedDrafts(dirname(target), prefix);
  const draft = join(dirname(target), `${prefix}${process.pid}-${randomBytes(4).toString("hex")}.partial`);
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
    throw isFull(error) ? unwritable(path, error) : error;
  }
}

/** A killed run cannot remove its own draft, so the next run that writes the same file does. */
async function removeAbandonedDrafts(folder: string, prefix: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const owner = name.startsWith(prefix) && /^(\d+)-[\da-f]{8}\.partial$/.exec(name.slice(prefix.length));
    if (owner && !isRunning(Number(owner[1]))) await rm(join(folder, name)).catch(() => {});
  }
}

export function isRunning(pid: number): boolean {
  try {
    // Signal 0 only asks.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

function isFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT", "EFBIG"].includes((error as NodeJS.ErrnoException).code ?? "");
}

/** A file system's error in words. Any other error stays as it is. */
export function unwritable(path: string, error: unknown): unknown {
  if (isFull(error)) {
    return new ResourceError(`${path} was not written, as the disk is full. Free some space and run again.`, {
      cause: error,
    });
  }
  const fault = pathFault((error as NodeJS.ErrnoException).code === "EEXIST" ? { code: "ENOTDIR" } : error);
  return fault ? new InputError(`${path} cannot be written, as ${fault}. Choose another path.`) : error;
}
