import { evenPieces } from "../../base/lists.js";
import { type Random, shuffled } from "../../base/random.js";
import type { EncoderInput } from "../types.js";

/** Larger pools would save little more, and leave a post with much the same batch mates in every epoch. */
const BATCHES_IN_A_POOL = 8;

function lengthOf({ text, pair = "" }: EncoderInput): number {
  return text.length + pair.length;
}

/** Random batches of posts of like length. A head that reads every token pads a batch to its longest. */
export function batchesByLength<T extends { input: EncoderInput }>(
  examples: readonly T[],
  size: number,
  random: Random,
): T[][] {
  const pools = evenPieces(shuffled(examples, random), size * BATCHES_IN_A_POOL);
  const batches = pools.flatMap((pool) =>
    evenPieces(
      pool.sort((a, b) => lengthOf(a.input) - lengthOf(b.input)),
      size,
    ),
  );
  return shuffled(batches, random);
}
