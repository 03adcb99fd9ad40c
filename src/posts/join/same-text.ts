import { duplicateKey } from "../checks.js";
import { unguardFormula } from "../formula.js";
import type { Post } from "../types.js";

/** The report's page and other tools cut long posts. This much of a text tells it from any other. */
const TELLING_LENGTH = 1000;
const BEYOND_WINDOWS_1252 = /[\u0300-\u1fff\u2123-\ufffc]/;

/** A spreadsheet saves the apostrophe that kept a text from being a formula as a part of the text. */
export function textKey({ text }: Post): string {
  return duplicateKey(unguardFormula(text ?? ""));
}

/** Excel's plain CSV has a question mark for each character that its code page lacks. */
function lostCharacters(copy: string, original: string): boolean {
  const masked = (text: string): string => text.replace(/[?\P{ASCII}]+/gu, "?");
  return /[?\ufffd]/.test(copy) && !BEYOND_WINDOWS_1252.test(copy) && masked(copy) === masked(original);
}

/** Whether two posts with one id have the same text, but for what saving a file can do to it. */
export function sameText(one: Post, other: Post): boolean {
  const [short, long] = [textKey(one), textKey(other)].sort((a, b) => a.length - b.length);
  if (short === long || (short.length > TELLING_LENGTH && long.startsWith(short.slice(0, -1)))) return true;
  return lostCharacters(short, long) || lostCharacters(long, short);
}
