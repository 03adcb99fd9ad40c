import { LIMITS } from "../limits.js";
import type { Source } from "../source.js";
import { countOf, linesOf, type Text, tooLong } from "./text.js";

/** The text of one JSON value, not yet parsed. */
export interface JsonText {
  line: number;
  text: string;
}

/** A line that opens a list, or leaves an object open for an indented line, begins a document. */
const DOCUMENT = /^\s*(\[|\{\s*[\r\n]|\{[^\r\n]*[,[{:] *[\r\n]+[ \t]|\{[^\r\n]*\[ *[\r\n])/;
const WAY_OUT = "Write it as JSON Lines, a post on each line";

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

/**
 * The items of each top list, and each top object. Only brackets and quotes are followed here, and JSON.parse does the
 * rest: a streaming parser is many times slower, and cannot go on after a broken item.
 */
async function* topValues({ chunks, newline }: Text, source: Source): AsyncGenerator<JsonText[]> {
  let [depth, itemDepth, line] = [0, 0, 1];
  let [inString, escaped] = [false, false];
  /** The current value's text from earlier chunks. */
  let earlier = "";
  for await (const chunk of chunks) {
    const values: JsonText[] = [];
    let start = 0;
    const cut = (end: number, next: number): void => {
      const whole = earlier + chunk.slice(start, end);
      const text = whole.trim();
      if (text !== "") values.push({ line: line + countOf(newline, whole, 0, whole.search(/\S/)), text });
      line += countOf(newline, whole);
      [earlier, start] = ["", next];
    };
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk[at];
      if (inString) {
        // No string holds a line end, so a lost quote spoils one item and not the rest.
        if (escaped) escaped = false;
        else if (character === "\\") escaped = true;
        else if (character === '"' || character === newline) inString = false;
      } else if (character === '"') inString = true;
      else if (character === "[" && depth === 0) {
        cut(at, at + 1);
        [depth, itemDepth] = [1, 1];
      } else if (character === "[" || character === "{") {
        if (++depth > LIMITS.jsonDepth) throw source.error(`${TOO_DEEP}. ${WAY_OUT}.`, line);
      } else if (character === "]" && depth === 1 && itemDepth === 1) {
        cut(at, at + 1);
        [depth, itemDepth] = [0, 0];
      } else if (character === "]" || character === "}") {
        if (depth > itemDepth && --depth === itemDepth) cut(at + 1, at + 1);
      } else if (character === "," && depth === itemDepth) cut(at, at + 1);
    }
    earlier += chunk.slice(start);
    if (earlier.length > LIMITS.jsonValue) throw tooLong(source, line, LIMITS.jsonValue, WAY_OUT);
    yield values;
  }
  if (depth > 0 || earlier.trim() !== "") {
    const at = line + countOf(newline, earlier, 0, earlier.search(/\S/));
    source.broken("the JSON that begins here is never closed, so the file may be cut short", at);
  }
}

export const TOO_DEEP = `the JSON is nested over ${LIMITS.jsonDepth} levels deep`;
