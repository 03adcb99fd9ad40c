import { stem } from "porter2";
import { Words } from "./words.js";

/** Lucene's English stop words, which bm25s uses too. */
const STOP_WORDS = new Set(
  "an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with".split(
    " ",
  ),
);

/** The parts of #StayAtHome, #COVID19 and @real_name. */
const PART = /\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+|\p{N}+/gu;
/** Scripts that put no spaces between words. */
const UNSPACED =
  /([\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+)/u;
const ASCII = /^[ -~]*$/;

/** What a word is searched by: its stem, none for a stop word, and for a hashtag or mention its parts' too. */
export function termsOfWord(word: string): string[] {
  const signed = word[0] === "#" || word[0] === "@";
  const ascii = ASCII.test(word);
  const bare = (ascii ? word : word.normalize("NFKC")).slice(signed ? 1 : 0);
  const parts = signed ? (bare.match(PART) ?? []) : [];
  const terms: string[] = [];
  for (const part of parts.length > 1 ? [bare, ...parts] : [bare]) {
    const runs = ascii ? [part.toLowerCase()] : part.toLowerCase().split(UNSPACED);
    runs.forEach((run, at) => {
      if (at % 2 === 1) for (const pair of characterPairs(run)) terms.push(pair);
      else if (run.length > 1 && !STOP_WORDS.has(run)) terms.push(stem(run));
    });
  }
  return terms;
}

/** Overlapping pairs stand in for words, as in Lucene's CJK analyser. */
function characterPairs(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((second, at) => characters[at] + second);
}

export function termsOf(text: string): string[] {
  const terms: string[][] = [];
  for (const words = new Words(text); words.next(); ) terms.push(termsOfWord(words.word));
  return terms.flat();
}
