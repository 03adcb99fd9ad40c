// Outputs are checked before the work starts: they can be written, and writing them loses nothing that the run reads.
import { type BigIntStats, constants, fstatSync } from "node:fs";
import { access, readdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { unwritable } from "./atomic.js";
import { destinationOf } from "./destination.js";
import { InputError } from "./errors.js";

/** The files and folders that a run reads. "-" is standard input. */
export type Inputs = readonly (string | undefined)[];

/** A model's deepest file is in `encoder-1/onnx`. */
const LINK_DEPTH = 3;

/** Links and case give one file many names, so one that exists is known by its inode. */
const inodeOf = ({ dev, ino }: BigIntStats): string => `${dev} ${ino}`;

/** What a path leads to, then each folder above that. */
async function lineageOf(path: string): Promise<string[]> {
  const places = [await destinationOf(path)];
  for (let at = places[0]; at !== dirname(at); at = dirname(at)) places.push(dirname(at));
  return Promise.all(places.map((place) => stat(place, { bigint: true }).then(inodeOf, () => place)));
}

/** The links in a folder, whose targets are read as parts of it. */
async function linksIn(folder: string, depth = LINK_DEPTH): Promise<string[]> {
  const entries = depth > 0 ? await readdir(folder, { withFileTypes: true }).catch(() => []) : [];
  const links = entries.map((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? linksIn(path, depth - 1) : entry.isSymbolicLink() ? [path] : [];
  });
  return (await Promise.all(links)).flat();
}

async function lineagesOf(input: string): Promise<string[][]> {
  if (input === "-") return [[inodeOf(fstatSync(0, { bigint: true }))]];
  // After a link, `..` means one thing to the system and another to `join`, by which a folder's files are opened.
  return Promise.all([...new Set([input, resolve(input), ...(await linksIn(input))])].map(lineageOf));
}

function lost(cause: string, option: string): InputError {
  return new InputError(`${cause}. Give ${option} another name.`);
}

/** Refuses an output that is an input or lies inside one. A folder that is `replaced` may not hold one either. */
export async function checkApart(
  out: string,
  inputs: Inputs,
  { option = "--out", replaced = false } = {},
): Promise<void> {
  const written = await lineageOf(out);
  for (const input of new Set(inputs)) {
    if (typeof input !== "string" || input === "") continue;
    for (const read of await lineagesOf(input)) {
      if (read[0] === written[0]) throw lost(`${out} is an input too, and would be lost`, option);
      if (written.includes(read[0])) throw lost(`${out} lies inside ${input}, which this run uses`, option);
      if (replaced && read.includes(written[0]))
        throw lost(`${out} would be replaced, and ${input} inside it would be lost`, option);
    }
  }
}

/** Refuses standard output that the shell has sent to one of the inputs. */
export async function checkStandardOutput(inputs: Inputs): Promise<void> {
  const written = fstatSync(1, { bigint: true });
  if (!written.isFile()) return;
  for (const input of inputs) {
    if (typeof input === "string" && (await lineagesOf(input)).some(([read]) => read === inodeOf(written)))
      throw new InputError(`Standard output goes to ${input}, which is an input too. Send it to another file.`);
  }
}

/** Refuses a file that cannot be written, or that is among the inputs or inside one. */
export async function checkWritable(out: string, inputs: Inputs = [], option = "--out"): Promise<void> {
  const target = await destinationOf(out);
  const existing = (await stat(target).catch(() => undefined)) ?? (await stat(out).catch(() => undefined));
  if (existing?.isDirectory()) throw unwritable(out, { code: "EISDIR" });
  await checkApart(out, inputs, { option });
  // A pipe or a device is written to, and a file is replaced by a draft from beside it.
  const isStream = existing && !existing.isFile();
  if (existing)
    await access(isStream ? out : target, constants.W_OK).catch((error) => Promise.reject(unwritable(out, error)));
  if (!isStream) await checkFolder(dirname(target), out);
}

/** The same for a folder that files are added to. */
export async function checkFolderWritable(folder: string, inputs: Inputs, option: string): Promise<void> {
  await checkApart(folder, inputs, { option });
  await checkFolder(await destinationOf(folder), folder);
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
