import { isAscii, isUtf8 } from "node:buffer";
import { quoted } from "../../base/wording.js";
import type { Source } from "../source.js";
import { peek, prepend } from "./bytes.js";
import { countOf } from "./count.js";

/** What Windows-1252 makes of another alphabet. A Western word has no such run, unless it stretches one letter. */
const NOT_WESTERN = /(?=\P{ASCII}{5})(\p{L})(?!.?\1)[^\s”’»…]{4}/gu;
const MARKS: Record<string, string> = { "\xff\xfe": "utf-16le", "\xfe\xff": "utf-16be" };
const WAY_OUT = "Give the file's encoding with --encoding, such as windows-1251; with utf-8, bad bytes become \uFFFD.";

/** Bytes as text. ASCII is the same in every encoding that has no byte-order mark, so a file's is settled only after it. */
export async function* decode(bytes: AsyncGenerator<Buffer>, source: Source): AsyncGenerator<string> {
  const given = source.options.encoding;
  if (given) return yield* decodeAs(given, bytes, source, 1);
  let line = 1;
  for await (const chunk of bytes) {
    if (!isAscii(chunk)) {
      const { head, all } = await peek(prepend(chunk, bytes), chunk.length + 3);
      const name = encodingOf(Buffer.concat(head));
      if (name === "windows-1252") {
        const first = line + countOf("\n", chunk.toString("latin1").split(/\P{ASCII}/u, 1)[0]);
        source.warn(`it is not UTF-8, and is read as ${name}. If that is wrong, give --encoding.`, first);
      }
      return yield* decodeAs(name, all, source, line);
    }
    const text = chunk.toString("latin1");
    line += countOf("\n", text);
    yield text;
  }
}

/** Excel's three ways to save text, told apart by the first character past ASCII. */
function encodingOf(bytes: Buffer): string {
  const [first = ""] = /^(?:\xff\xfe|\xfe\xff)|[\x80-\xff][\x80-\xbf]*/.exec(bytes.toString("latin1")) ?? [];
  return MARKS[first] ?? (isUtf8(Buffer.from(first, "latin1")) ? "utf-8" : "windows-1252");
}

/** One garbled word in a long text is its author's. */
function otherAlphabetAt(text: string): number {
  const runs = [...text.matchAll(NOT_WESTERN)];
  return 1000 * runs.length > text.length ? runs[0].index : -1;
}

async function* decodeAs(
  name: string,
  bytes: AsyncIterable<Buffer>,
  source: Source,
  line: number,
): AsyncGenerator<string> {
  const { default: iconv } = await import("iconv-lite");
  if (!iconv.encodingExists(name)) {
    throw source.error(`the encoding ${quoted(name)} is not known. Give --encoding a name such as windows-1252.`);
  }
  const decoder = iconv.getDecoder(name, { stripBOM: false });
  const given = source.options.encoding !== undefined;
  let recent = Buffer.alloc(0);
  const checked = (text: string): string => {
    const lineAt = (at: number): number => line + countOf("\n", text, 0, at);
    // Valid UTF-8 may hold the replacement character itself.
    const replaced = text.includes("\uFFFD") && !recent.includes(text) ? text.indexOf("\uFFFD") : -1;
    const wrong = given ? -1 : name === "utf-8" ? replaced : name === "windows-1252" ? otherAlphabetAt(text) : -1;
    if (wrong >= 0) throw source.error(`the line is not valid ${name.toUpperCase()} text. ${WAY_OUT}`, lineAt(wrong));
    if (replaced >= 0) {
      source.note(
        "encoding",
        lineAt(replaced),
        () => `some bytes are not ${name}, and stand as \uFFFD. Check --encoding.`,
      );
    }
    line = lineAt(text.length);
    return text;
  };
  for await (const chunk of bytes) {
    recent = Buffer.concat([recent.subarray(-3), chunk]);
    yield checked(decoder.write(chunk));
  }
  yield checked(decoder.end() ?? "");
}
