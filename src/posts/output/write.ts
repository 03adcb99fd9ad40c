import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { checkPath } from "../../base/arguments.js";
import { writeAtomically } from "../../base/atomic.js";
import { InputError } from "../../base/errors.js";
import { piecesByWeight } from "../../base/lists.js";
import { checkStandardOutput, checkWritable, type Inputs } from "../../base/writable.js";
import type { Batches, Row } from "../types.js";

type Encoder = (batches: Batches) => AsyncIterable<string | Uint8Array>;

/** A batch is encoded as one string, which cannot pass 512 MB. So large batches are cut, by their rows' rough length. */
const PIECE_CHARACTERS = 2 ** 18;
const weightOf = ({ text }: Row): number => 2048 + (typeof text === "string" ? text.length : 0);

export interface WriteOptions {
  /** The files and folders that the rows come from. Nothing is written over or into them. */
  inputs?: Inputs;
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
export async function checkOutput(out: string | undefined, inputs: Inputs = []): Promise<void> {
  if (out === undefined || out === "-") return checkStandardOutput(inputs);
  checkPath("out", out);
  encoderOf(out);
  await checkWritable(out, inputs);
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
      yield* piecesByWeight(rows, weightOf, PIECE_CHARACTERS);
    }
  }
  if (out === undefined || out === "-") await pipeline(jsonLines(counted()), process.stdout, { end: false });
  else await writeAtomically(out, encoderOf(out)(counted()));
  return count;
}
