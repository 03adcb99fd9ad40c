import { isAscii, isUtf8 } from "node:buffer";
import { LIMITS } from "../limits.js";
import type { Source } from "../source.js";
import { figure, quoted } from "../wording.js";
import { peek } from "./bytes.js";

const LOOK_AHEAD_BYTES = 4_000_000;
const SAMPLE_BYTES = 100_000;

/** Bytes as text. UTF-8 is checked to the last byte; where it fails, chardet names the encoding. */
export async function* decode(bytes: AsyncGenerator<Buffer>, source: Source): AsyncGenerator<string> {
  if (source.options.encoding) return yield* decodeAs(source.options.encoding, bytes, source);
  const blocks = wholeCharacters(bytes);
  let line = 1;
  let asciiSoFar = true;
  for await (const block of blocks) {
    if (isUtf8(block)) {
      asciiSoFar &&= isAscii(block);
      const text = block.toString();
      line += countOf("\n", text);
      yield text;
      continue;
    }
    const { head, all } = await peek(prepend(block, blocks), LOOK_AHEAD_BYTES);
    const lines = Buffer.concat(head)
      .toString("latin1")
      .split(/(?<=\n)/)
      .map((text) => Buffer.from(text, "latin1"));
    const first = lines.findIndex((text) => !isUtf8(text));
    const sample = Buffer.concat(lines.filter((text) => !isAscii(text))).subarray(0, SAMPLE_BYTES);
    const encoding = (await import("chardet")).detect(sample);
    if (!asciiSoFar || !lines.slice(0, first).every(isAscii) || !encoding || encoding === "UTF-8") {
      const wayOut = "Give the file's encoding with --encoding; with utf-8, such bytes become \uFFFD.";
      throw source.error(`the line is not UTF-8, though others are. ${wayOut}`, line + first);
    }
    // As in browsers: files that pass for Latin-1 come from Windows, whose curly quotes may yet follow.
    const name = encoding === "ISO-8859-1" ? "windows-1252" : encoding;
    if (!name.startsWith("UTF")) {
      const text = (await decoderOf(name, source)).write(lines[first]);
      const example = quoted(text.slice(Math.max(0, text.search(/\P{ASCII}/u) - 20)).trim());
      source.warn(`not UTF-8, so read as ${name}: ${example}. If that looks wrong, give --encoding.`, line + first);
    }
    return yield* decodeAs(name, all, source, line);
  }
}

async function decoderOf(encoding: string, source: Source) {
  const { default: iconv } = await import("iconv-lite");
  if (iconv.encodingExists(encoding)) return iconv.getDecoder(encoding, { stripBOM: false });
  throw source.error(`the encoding ${quoted(encoding)} is not known. Give --encoding a name such as windows-1252.`);
}

async function* decodeAs(name: string, bytes: AsyncIterable<Buffer>, source: Source, line = 1): AsyncGenerator<string> {
  const decoder = await decoderOf(name, source);
  const checked = (text: string): string => {
    const at = text.indexOf("\uFFFD");
    const message = (): string => `some bytes are not ${name}, and stand as \uFFFD. Check --encoding.`;
    if (at >= 0) source.note("encoding", line + countOf("\n", text, 0, at), message);
    line += countOf("\n", text);
    return text;
  };
  for await (const chunk of bytes) yield checked(decoder.write(chunk));
  yield checked(decoder.end() ?? "");
}

/** The same bytes, cut only where a UTF-8 character begins. */
async function* wholeCharacters(bytes: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of bytes) {
    const block = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    const lead = block.subarray(-3).findLastIndex((byte) => byte >= 0xc0);
    const end = lead < 0 ? block.length : Math.max(0, block.length - 3) + lead;
    rest = block.subarray(end);
    yield block.subarray(0, end);
  }
  yield rest;
}

export async function* prepend<T>(first: T, rest: AsyncIterable<T>): AsyncGenerator<T> {
  yield first;
  yield* rest;
}

export function countOf(character: string, text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf(character, from); at >= 0 && at < to; at = text.indexOf(character, at + 1)) count++;
  return count;
}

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
