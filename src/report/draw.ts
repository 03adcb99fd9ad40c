import { existsSync } from "node:fs";
import { InputError } from "../engine/errors.js";
import { Best } from "../posts/best.js";
import { checkWhole } from "../posts/check-number.js";
import { checkOutput, writeRows } from "../posts/output/write.js";
import { type Files, inputsOf } from "../posts/read.js";
import type { Row } from "../posts/types.js";
import { seeded } from "../tensor/random.js";
import { type InputOptions, predictionsOf } from "./input.js";

export interface DrawOptions extends InputOptions {
  /** Posts to draw. */
  size: number;
  /** Default 1. */
  seed?: number;
  /** A new file, in any format that rows are written in. Default: standard output. */
  out?: string;
}

/**
 * Writes a simple random sample of the predicted posts to label, and gives its size. The order is random too, so the
 * first rows are a sample of their own. The model's stance is left out, as it would sway the labels.
 */
export async function drawSample(files: Files, options: DrawOptions): Promise<number> {
  const { size, seed = 1, out } = options;
  checkWhole("size", size ?? 0);
  checkWhole("seed", seed, 0);
  await checkOutput(out, inputsOf(files, options));
  if (out !== undefined && out !== "-" && existsSync(out))
    throw new InputError(`${out} exists, and may hold your labels. Remove it, or give --out another name.`);

  const random = seeded(seed, "sample");
  const drawn = new Best<Row>(size);
  for await (const rows of predictionsOf(files, options)) {
    for (const { id, claim, text } of rows) {
      const lot = random();
      // A copy, as a slice of the file's text would keep its whole block in memory.
      if (lot > drawn.floor) drawn.add(structuredClone({ id, claim, text, stance: "" }), lot);
    }
  }
  return writeRows(out, [drawn.ranked().map(({ item }) => item)]);
}
