import { Source } from "../source.js";
import type { ReadOptions } from "../types.js";
import { openBytes } from "./bytes.js";
import { linesOf, openText } from "./text.js";

/** A file that holds no posts and has no columns to find. Of the options, which are about the posts, it hears none. */
export function lineSource(path: string, noun: string, { onWarning }: ReadOptions): Source {
  return new Source(path, { noun, needsText: false, tiers: {}, chosen: {} }, { onWarning });
}

/** A text file's lines, as `linesOf` gives them. */
export async function* readLines(source: Source, limit?: number): ReturnType<typeof linesOf> {
  const reading = new AbortController();
  try {
    const { chunks } = await openBytes(source, reading.signal);
    yield* linesOf(await openText(chunks, source), source, limit);
  } finally {
    reading.abort();
  }
}
