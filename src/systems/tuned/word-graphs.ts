// LES-GAT's three graphs over a post's words, and which of the encoder's tokens each word became.
import type { Tokenize } from "../../encoder/tokenizers/index.js";
import type { EncoderInput } from "../../encoder/types.js";
import type { Word } from "../../language/conllu.js";
import type { Lexicon } from "../../language/lexicon.js";
import { areRelated, type WordNet } from "../../language/wordnet.js";
import type { Reading } from "./head.js";

export const GRAPHS = ["lexical", "emotion", "semantic"] as const;

export interface WordGraphs {
  /** Of the whole input, with the claim's and the special ones. */
  tokens: number;
  /** Each word's tokens, up to where the post is cut. */
  spans: [start: number, end: number][];
  /** Pairs of words. A link goes both ways. */
  links: Record<(typeof GRAPHS)[number], [number, number][]>;
}

function sharedStart(a: readonly number[], b: readonly number[]): number {
  const end = a.findIndex((id, at) => id !== b[at]);
  return end < 0 ? a.length : end;
}

/** The tokenizer gives no offsets. But no token spans a space, so words with spaces between keep their own tokens. */
function spansOf(forms: readonly string[], ids: readonly number[], tokenize: Tokenize): WordGraphs["spans"] {
  const special = tokenize({ text: "" }).ids;
  const spans: WordGraphs["spans"] = [];
  let start = sharedStart(special, tokenize({ text: "a" }).ids);
  const leading = start;
  for (const [at, form] of forms.entries()) {
    const wrapped = tokenize({ text: at === 0 ? form : ` ${form}` }).ids;
    const own = wrapped.slice(leading, leading + wrapped.length - special.length);
    const length = sharedStart(own, ids.slice(start));
    spans.push([start, start + length]);
    if (length < own.length) break;
    start += length;
  }
  return spans;
}

export function wordGraphs(
  { pair }: EncoderInput,
  all: readonly Word[],
  { tokenize, lexicon, wordNet }: { tokenize: Tokenize; lexicon: Lexicon; wordNet: WordNet },
): Required<Reading<WordGraphs>> {
  const forms = all.map(({ form }) => form);
  const input = { text: forms.join(" "), pair };
  const { ids } = tokenize(input);
  const spans = spansOf(forms, ids, tokenize);
  const words = all.slice(0, spans.length);
  const emotionsOf = (word: string) => lexicon.get(word.normalize().toLowerCase());

  /** The pairs of words that both have something, and whose somethings match. */
  function linked<T>(of: (word: Word) => T | undefined, match: (a: T, b: T) => boolean): [number, number][] {
    const having = words.map((word, at) => ({ at, value: of(word) as T })).filter(({ value }) => value !== undefined);
    return having.flatMap((a, place) =>
      having
        .slice(0, place)
        .filter((b) => match(a.value, b.value))
        .map((b): [number, number] => [a.at, b.at]),
    );
  }

  const links: WordGraphs["links"] = {
    lexical: words.flatMap(({ head }, at): [number, number][] =>
      head >= 0 && head < words.length ? [[at, head]] : [],
    ),
    emotion: linked(
      ({ form, lemma }) => emotionsOf(form) ?? emotionsOf(lemma),
      (a, b) => a.some((emotion) => b.includes(emotion)),
    ),
    semantic: linked(({ lemma, pos }) => wordNet(lemma, pos), areRelated),
  };
  return { input, features: { tokens: ids.length, spans, links } };
}
