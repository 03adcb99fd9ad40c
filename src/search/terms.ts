import { stem } from "porter2";
import { URL_IN_TEXT } from "../posts/patterns.js";

/** Lucene's English stop words, which bm25s uses too. */
const STOP_WORDS = new Set(
  "an and are as at be but by for if in into is it no not of on or such that the their then there these they this to was will with".split(
    " ",
  ),
);

const WORD = /[#@]?[\p{L}\p{M}\p{N}_]+/gu;
/** The parts of #StayAtHome, #COVID19 and @real_name. */
const PART = /\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+|\p{N}+/gu;
/** Scripts that put no spaces between words. */
const UNSPACED =
  /([\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+)/u;

/** A text's words as they are written, with a hashtag's or mention's sign. Web addresses have none. */
export function wordsOf(text: string): string[] {
  return text.replace(URL_IN_TEXT, " ").match(WORD) ?? [];
}

/** What a word is searched by: its stem, none for a stop word, and for a hashtag or mention its parts' too. */
export function termsOfWord(word: string): string[] {
  const bare = word.replace(/^[#@]/, "").normalize("NFKC");
  const parts = bare === word ? [] : (bare.match(PART) ?? []);
  return [bare, ...(parts.length > 1 ? parts : [])].flatMap((part) =>
    part
      .toLowerCase()
      .split(UNSPACED)
      .flatMap((run, at) =>
        at % 2 === 1 ? characterPairs(run) : run.length < 2 || STOP_WORDS.has(run) ? [] : stem(run),
      ),
  );
}

/** Overlapping pairs stand in for words, as in Lucene's CJK analyser. */
function characterPairs(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((second, at) => characters[at] + second);
}

export function termsOf(text: string): string[] {
  return wordsOf(text).flatMap(termsOfWord);
}
