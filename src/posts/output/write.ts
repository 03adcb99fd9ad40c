import { constants, fstatSync } from "node:fs";
import { access, realpath, stat } from "node:fs/promises";
import { dirname, extname, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { InputError } from "../../engine/errors.js";
import { checkPath } from "../arguments.js";
import { unwritable, writeAtomically } from "../atomic.js";
import type { Row } from "../types.js";

export type Batches = Iterable<readonly Row[]> | AsyncIterable<readonly Row[]>;
type Encoder = (batches: Batches) => AsyncIterable<string | Uint8Array>;

export interface WriteOptions {
  /** The files that the rows come from. None of them is ever written over. */
  inputs?: readonly (string | undefined)[];
}

async function* jsonLines(batches: Batches): AsyncGenerator<string> {
  for await (const rows of batches) yield rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}

async function* jsonList(batches: Batches): AsyncGenerator<string> {
  let count = 0;
  yield "[";
  for await (const rows of batches) yield rows.map((row) => `${count++ ? "," : ""}\n${JSON.stringify(row)}`).join("");
  yield "\n]\n";
}

function delimited(delimiter: string): Encoder {
  return async function* (batches) {
    yield* (await import("./delimited.js")).encodeDelimited(batches, delimiter);
  };
}

async function* xlsx(batches: Batches): AsyncGenerator<Uint8Array> {
  yield* (await import("./xlsx.js")).encodeXlsx(batches);
}

const ENCODERS: Record<string, Encoder> = {
  ".jsonl": jsonLines,
  ".ndjson": jsonLines,
  ".json": jsonList,
  ".csv": delimited(","),
  ".tsv": delimited("\t"),
  ".xlsx": xlsx,
};

function encoderOf(out: string): Encoder {
  const encoder = ENCODERS[extname(out).toLowerCase()];
  if (encoder) return encoder;
  throw new InputError(`${out}: the name decides the format, so end it in ${Object.keys(ENCODERS).join(", ")}.`);
}

/** Refuses an output that `writeRows` would refuse, so that a long job can ask first. */
export async function checkOutput(out: string | undefined, inputs: WriteOptions["inputs"] = []): Promise<void> {
  if (out === undefined || out === "-") return;
  checkPath("out", out);
  encoderOf(out);
  await checkWritable(out, inputs);
}

/** Refuses a path that cannot be written, or that is one of the inputs. */
export async function checkWritable(out: string, inputs: WriteOptions["inputs"] = []): Promise<void> {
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

/**
 * Writes rows in the format that the name ends in, whole or not at all, and gives their count. With no name, or "-",
 * they go to standard output as JSON Lines. In a table, `{ a: { b } }` becomes the column `a.b`.
 */
export async function writeRows(
  out: string | undefined,
  batches: Batches,
  options: WriteOptions = {},
): Promise<number> {
  await checkOutput(out, options.inputs);
  let count = 0;
  async function* counted(): AsyncGenerator<readonly Row[]> {
    for await (const rows of batches) {
      count += rows.length;
      if (rows.length > 0) yield rows;
    }
  }
  if (out === undefined || out === "-") await pipeline(jsonLines(counted()), process.stdout, { end: false });
  else await writeAtomically(out, encoderOf(out)(counted()));
  return count;
}
