import { InputError } from "../base/errors.js";
import { figure } from "../base/wording.js";

const MILLION = 1_000_000;

/** Past these, input is refused at once. docs/limits.md states them. */
export const LIMITS = {
  /** Characters in a post. */
  post: MILLION,
  /** Characters in a row of a table, or a line of plain text. */
  row: 4 * MILLION,
  /** Characters in a JSON value that is parsed whole: a line, an item of the top array, or a top object. */
  jsonValue: 64 * MILLION,
  jsonDepth: 64,
  /** How many times its size compressed input may unpack to, once it has passed `freelyUnpacked` bytes. */
  expansion: 500,
  freelyUnpacked: 8 * MILLION,
  /** Bytes that are held whole: an unpacked workbook, a Parquet row group, or either format from a pipe. */
  heldBytes: 500 * MILLION,
  /** Cells in a workbook, counting the empty ones between. */
  cells: 50 * MILLION,
  /** Posts that are remembered by a digest. A Map holds at most 2²⁴. */
  distinct: 16 * MILLION,
} as const;

export const TOO_DEEP = `the JSON is nested over ${LIMITS.jsonDepth} levels deep`;

export function isBomb(packedBytes: number, unpackedBytes: number): boolean {
  return unpackedBytes > Math.max(LIMITS.freelyUnpacked, packedBytes * LIMITS.expansion);
}

/** Sets what is known of a post, in a map that has an entry for each distinct one. */
export function remember<T>(posts: Map<string, T>, key: string, value: T): void {
  if (posts.size >= LIMITS.distinct)
    throw new InputError(`There are over ${figure(LIMITS.distinct)} distinct posts to keep apart. Split the input.`);
  posts.set(key, value);
}
