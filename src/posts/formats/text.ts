import { figure } from "../../base/wording.js";
import { LIMITS } from "../limits.js";
import type { Source } from "../source.js";
import { peek, prepend } from "./bytes.js";
import { decode } from "./decode.js";

/** Decoded text, with its start at hand for finding out what it is. */
export interface Text {
  head: string;
  chunks: AsyncIterable<string>;
  /** A carriage return ends lines only in a file that has no line feeds to speak of. */
  newline: "\n" | "\r";
  byteOrderMark: boolean;
}

const HEAD_CHARACTERS = 32_000;

export async function openText(bytes: AsyncGenerator<Buffer>, source: Source): Promise<Text> {
  const { head: parts, all } = await peek(decode(bytes, source), HEAD_CHARACTERS + 1);
  for (const _ of parts) await all.next();
  const start = parts.join("");
  const text = start.replace(/^\uFEFF+/, "");
  const head = text.slice(0, HEAD_CHARACTERS);
  if (head.slice(0, 8).includes("\0")) {
    throw source.error("it is not text, or is UTF-16 with no byte-order mark. For that, give --encoding utf-16le.");
  }
  const newline = /^[^\r\n]*\r+[^\r\n]/.test(head) ? "\r" : "\n";
  return { head, chunks: prepend(text, all), newline, byteOrderMark: text !== start };
}

/** The text's lines in batches, with the number of each batch's first. A carriage return may still end them. */
export async function* linesOf(
  text: Text,
  source: Source,
  limit: number = LIMITS.row,
  wayOut?: string,
): AsyncGenerator<{ first: number; lines: string[] }> {
  let rest = "";
  let first = 1;
  for await (const chunk of text.chunks) {
    const lines = chunk.split(text.newline);
    lines[0] = rest + lines[0];
    if (lines[0].length > limit) throw tooLong(source, first, limit, wayOut);
    rest = lines.pop() ?? "";
    yield { first, lines };
    first += lines.length;
  }
  yield { first, lines: [rest] };
}

export function tooLong(source: Source, line: number, limit: number, wayOut = "Shorten or remove it"): Error {
  return source.error(`the row is over ${figure(limit)} characters long, the most that is read. ${wayOut}.`, line);
}
