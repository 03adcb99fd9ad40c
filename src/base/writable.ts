import { constants, fstatSync } from "node:fs";
import { access, realpath, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { unwritable } from "./atomic.js";
import { InputError } from "./errors.js";

/** Refuses a path that cannot be written, or that is one of the inputs. */
export async function checkWritable(out: string, inputs: readonly (string | undefined)[] = []): Promise<void> {
  const existing = await stat(out, { bigint: true }).catch(() => undefined);
  if (!existing) return checkFolder(dirname(resolve(out)), out);
  if (existing.isDirectory()) throw unwritable(out, { code: "EISDIR" });
  for (const input of inputs) {
    if (input === undefined) continue;
    // By identity and not by name, as links and case give one file many names.
    const file =
      input === "-" ? fstatSync(0, { bigint: true }) : await stat(input, { bigint: true }).catch(() => undefined);
    if (file?.ino === existing.ino && file.dev === existing.dev) {
      throw new InputError(`${out} is an input too, and would be lost. Give --out another name.`);
    }
  }
  await access(out, constants.W_OK).catch((error) => Promise.reject(unwritable(out, error)));
  // A file is replaced by a draft from beside it.
  if (existing.isFile()) await checkFolder(dirname(await realpath(out)), out);
}

/** The nearest folder that exists has to let us in. */
async function checkFolder(folder: string, out: string): Promise<void> {
  try {
    await access(`${folder}/.`, constants.W_OK);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || dirname(folder) === folder) throw unwritable(out, error);
    await checkFolder(dirname(folder), out);
  }
}
