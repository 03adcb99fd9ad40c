// Encodings on disk: a folder for each encoder and way of running it, and in it a file for each batch of inputs.
import { hash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { writeAtomically } from "../../base/atomic.js";
import { evenPieces } from "../../base/lists.js";
import { packageFacts } from "../../base/package-path.js";
import { encoderDigest } from "../hub/digest.js";
import { type Encoded, type Encoder, encoderLike, type RunOptions } from "../types.js";

/** The most that a kill can lose. */
const INPUTS_PER_FILE = 2048;

type Batch = [key: string, encoded: Encoded][];

const nameOf = (content: string | Uint8Array): string => hash("sha256", content).slice(0, 32);

/** A file is named for its content, so runs never write over each other, and a damaged one is passed over. */
async function readBatches(folder: string): Promise<Map<string, Encoded>> {
  const batches: Batch[] = [];
  for (const name of await readdir(folder).catch(() => [])) {
    const bytes = await readFile(join(folder, name)).catch(() => undefined);
    if (bytes && nameOf(bytes) === name) batches.push(deserialize(bytes));
  }
  return new Map(batches.flat());
}

/** Makes the encoder in `source` keep its results under `store`, and take from there what any run has left. */
export async function withSavedEncodings(
  encoder: Encoder,
  source: string,
  run: RunOptions & { precision: string },
  store: string,
): Promise<Encoder> {
  // A vector for each token takes hundreds of megabytes for a few thousand posts.
  if (run.output === "tokens") return encoder;
  // Another version's kernels may round otherwise.
  const key = [packageFacts().version, await encoderDigest(source), run];
  const folder = join(store, nameOf(JSON.stringify(key)));
  const known = await readBatches(folder);
  return encoderLike(encoder, {
    async encode(inputs, onDone, signal) {
      const keys = inputs.map((input) => nameOf(JSON.stringify(input)));
      const missing = [...keys.keys()].filter((at) => !known.has(keys[at]));
      let done = inputs.length - missing.length;
      if (done > 0) onDone?.(done);
      for (const piece of evenPieces(missing, INPUTS_PER_FILE)) {
        const wanted = piece.map((at) => inputs[at]);
        const results = await encoder.encode(wanted, (count) => onDone?.(done + count), signal);
        const batch: Batch = results.map((encoded, at) => [keys[piece[at]], encoded]);
        const bytes = serialize(batch);
        await writeAtomically(join(folder, nameOf(bytes)), bytes);
        for (const [key, encoded] of batch) known.set(key, encoded);
        done += piece.length;
      }
      return keys.map((key) => known.get(key) as Encoded);
    },
  });
}
