import { isAscii, isUtf8 } from "node:buffer";
import { quoted } from "../../base/wording.js";
import type { Source } from "../source.js";
import { peek, prepend } from "./bytes.js";
import { countOf } from "./count.js";

const LOOK_AHEAD_BYTES = 4_000_000;
const SAMPLE_BYTES = 100_000;
const FEW_BYTES = 16;
const NOT_ASCII = /\P{ASCII}/u;
/** chardet's second guess is a rival if it has this share of the first's confidence. */
const RIVAL_SHARE = 0.7;

/** Bytes as text. UTF-8 is checked to the last byte; where it fails, chardet names the encoding. */
export async function* decode(bytes: AsyncGenerator<Buffer>, source: Source): AsyncGenerator<string> {
  if (source.options.encoding) return yield* decodeAs(source.options.encoding, bytes, source);
  const blocks = wholeCharacters(bytes);
  let line = 1;
  let asciiSoFar = true;
  for await (const block of blocks) {
    if (!isUtf8(block)) {
      const { head, all } = await peek(prepend(block, blocks), LOOK_AHEAD_BYTES);
      return yield* decodeAs(await encodingOf(Buffer.concat(head), asciiSoFar, line, source), all, source, line);
    }
    asciiSoFar &&= isAscii(block);
    const text = block.toString();
    line += countOf("\n", text);
    yield text;
  }
}

/** Only lines that are not ASCII say anything about the encoding, so chardet is shown those. */
async function encodingOf(bytes: Buffer, asciiSoFar: boolean, firstLine: number, source: Source): Promise<string> {
  const lines = bytes.toString("latin1").split(/(?<=\n)/);
  const telling = lines.filter((text) => NOT_ASCII.test(text)).map((text) => Buffer.from(text, "latin1"));
  const line = firstLine + lines.findIndex((text) => !isUtf8(Buffer.from(text, "latin1")));
  const sample = Buffer.concat(telling).subarray(0, SAMPLE_BYTES);
  const guesses = (await import("chardet")).analyse(sample);
  const [best, ...rivals] = guesses
    .filter(({ confidence }) => confidence >= RIVAL_SHARE * guesses[0].confidence)
    // As in browsers: files that pass for Latin-1 come from Windows, whose curly quotes may yet follow.
    .map(({ name }) => (name === "ISO-8859-1" ? "windows-1252" : name));
  if (!asciiSoFar || isUtf8(telling[0]) || best === "UTF-8") {
    const wayOut = "Give the file's encoding with --encoding; with utf-8, such bytes become \uFFFD.";
    throw source.error(`the line is not valid UTF-8, though the file looks it. ${wayOut}`, line);
  }
  if (best.startsWith("UTF")) return best;

  const { default: iconv } = await import("iconv-lite");
  const example = (encoding: string, encoded: Buffer): string => {
    const text = iconv.decode(encoded, encoding);
    return `${encoding} (${quoted(text.slice(Math.max(0, text.search(NOT_ASCII) - 20)).trim())})`;
  };
  if (!iconv.encodingExists(best)) throw source.error("it is not text in a known encoding. Save it as UTF-8.", line);
  // On a few bytes chardet is confident by chance, so the commonest encoding is never ruled out by them.
  if (sample.filter((byte) => byte > 0x7f).length < FEW_BYTES) rivals.push("windows-1252");
  for (const rival of rivals.filter(iconv.encodingExists)) {
    const differing = telling.find((text) => iconv.decode(text, rival) !== iconv.decode(text, best));
    if (!differing) continue;
    const choice = `${example(best, differing)} or ${example(rival, differing)}`;
    throw source.error(`it is not UTF-8, and could be ${choice}. Name the encoding with --encoding.`, line);
  }
  source.warn(`it is not UTF-8, and is read as ${example(best, telling[0])}. If that is wrong, give --encoding.`, line);
  return best;
}

async function* decodeAs(name: string, bytes: AsyncIterable<Buffer>, source: Source, line = 1): AsyncGenerator<string> {
  const { default: iconv } = await import("iconv-lite");
  if (!iconv.encodingExists(name)) {
    throw source.error(`the encoding ${quoted(name)} is not known. Give --encoding a name such as windows-1252.`);
  }
  const decoder = iconv.getDecoder(name, { stripBOM: false });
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
