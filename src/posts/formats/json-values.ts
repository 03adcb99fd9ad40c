import { LIMITS, TOO_DEEP } from "../limits.js";
import type { Source } from "../source.js";
import { countOf } from "./count.js";
import { linesOf, type Text, tooLong } from "./text.js";

/** The text of one JSON value, not yet parsed. */
export interface JsonText {
  line: number;
  text: string;
}

/** A line that opens a list, or leaves an object open for the next line, begins a document. */
const DOCUMENT = /^\s*(\[|\{\s*[\r\n]|\{[^\r\n]*[,[{:] *[\r\n]+[ \t"]|\{[^\r\n]*\[ *[\r\n])/;
const WAY_OUT = "Write JSON Lines with one post on each line, and nothing that large in it";

/** Cuts JSON text into the values that are parsed one by one. */
export function jsonTexts(text: Text, source: Source): AsyncGenerator<JsonText[]> {
  return DOCUMENT.test(text.head) ? topValues(text, source) : jsonLines(text, source);
}

async function* jsonLines(text: Text, source: Source): AsyncGenerator<JsonText[]> {
  for await (const { first, lines } of linesOf(text, source, LIMITS.jsonValue, WAY_OUT)) {
    // Files that were joined end to end keep their byte-order marks, which trim removes.
    yield lines.map((line, at) => ({ line: first + at, text: line.trim() })).filter((value) => value.text !== "");
  }
}

async function* topValues(text: Text, source: Source): AsyncGenerator<JsonText[]> {
  const cutter = new ValueCutter(text.newline, source);
  for await (const chunk of text.chunks) yield cutter.take(chunk);
  cutter.finish();
}

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/**
 * Finds the items of each top list, and each top object. Only brackets and quotes are followed here, and JSON.parse
 * does the rest, so that a broken item has a line number and spoils no other.
 */
class ValueCutter {
  private readonly newline: string;
  private readonly source: Source;
  private depth = 0;
  /** 1 inside a top list, else 0. */
  private itemDepth = 0;
  private inString = false;
  /** 1 where the last chunk ended in a backslash. */
  private skip = 0;
  /** The current value's text so far, and the line that it starts on. */
  private value = "";
  private line = 1;

  constructor(newline: string, source: Source) {
    this.newline = newline;
    this.source = source;
  }

  take(chunk: string): JsonText[] {
    const values: JsonText[] = [];
    for (let start = 0; ; ) {
      const at = this.nextBoundary(chunk, start);
      // A closing bracket belongs to its value, unless it closes the top list.
      const closesValue = chunk[at] === "}" || (chunk[at] === "]" && this.itemDepth === 1);
      this.value += chunk.slice(start, closesValue ? at + 1 : at);
      if (this.value.length > LIMITS.jsonValue) throw tooLong(this.source, this.line, LIMITS.jsonValue, WAY_OUT);
      if (at === chunk.length) return values;
      const found = this.cut();
      if (found.text !== "") values.push(found);
      start = at + 1;
    }
  }

  finish(): void {
    const { line, text } = this.cut();
    if (this.depth === 0 && (text === "" || text === ";")) return;
    this.source.broken("the JSON that begins here is never closed, so the file may be cut short", line);
  }

  private cut(): JsonText {
    const { value, newline } = this;
    const line = this.line + countOf(newline, value, 0, value.search(/\S/));
    this.line += countOf(newline, value);
    this.value = "";
    return { line, text: value.trim() };
  }

  /** The place of the next character that ends a value or opens a top list, or else the chunk's length. */
  private nextBoundary(chunk: string, from: number): number {
    const lineEnd = this.newline.charCodeAt(0);
    let { depth, inString } = this;
    let at = from + this.skip;
    for (; at < chunk.length; at++) {
      const code = chunk.charCodeAt(at);
      if (inString) {
        if (code === BACKSLASH) at++;
        // No string holds a line end, so a lost quote does not turn the rest of the file inside out.
        else if (code === QUOTE || code === lineEnd) inString = false;
      } else if (code < QUOTE) continue;
      else if (code === QUOTE) inString = true;
      else if (code === COMMA) {
        if (depth === this.itemDepth) break;
      } else if (code === OPEN_LIST && depth === 0) {
        depth = this.itemDepth = 1;
        break;
      } else if (code === OPEN_LIST || code === OPEN_OBJECT) {
        if (++depth > LIMITS.jsonDepth) throw this.source.error(`${TOO_DEEP}. Flatten it.`, this.line);
      } else if (code === CLOSE_LIST && depth === 1 && this.itemDepth === 1) {
        depth = this.itemDepth = 0;
        break;
      } else if ((code === CLOSE_LIST || code === CLOSE_OBJECT) && depth > this.itemDepth) {
        if (--depth === this.itemDepth) break;
      }
    }
    this.depth = depth;
    this.inString = inString;
    this.skip = Math.max(0, at - chunk.length);
    return Math.min(at, chunk.length);
  }
}
