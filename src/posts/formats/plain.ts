import type { Entry, Source } from "../source.js";
import { linesOf, type Text } from "./text.js";

/** Plain text: a post or a claim on each line that is not blank. */
export async function* readPlain(text: Text, source: Source): AsyncGenerator<Entry[]> {
  const names = [source.schema.chosen.text ?? "text"];
  for await (const { first, lines } of linesOf(text, source)) {
    const entries: Entry[] = [];
    lines.forEach((line, at) => {
      if (line.trim() !== "") entries.push({ line: first + at, names, cells: [line.trim()] });
    });
    yield entries;
  }
}
