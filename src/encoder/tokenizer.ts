import { Tokenizer } from "@huggingface/tokenizers";
import { type JsonFile, parseJson, readTokenizerFiles } from "./hub/files.js";
import type { EncoderInput, Tokens } from "./types.js";

/** Text past the most characters for each token allowed is never read, so a huge post costs no more than a long one. */
const CHARACTERS_PER_TOKEN = { usual: 7, most: 32 };
const SPARE_TOKENS = 32;

export type Tokenize = (input: EncoderInput) => Tokens;

/**
 * Tokenizes, trims, and only then adds the special tokens: the library's own truncation drops the closing separator,
 * and it takes a pair with an empty text for a single text.
 */
export function tokenizerOf(files: readonly JsonFile[], maxTokens: number): Tokenize {
  const [definition, config = {}] = files.map(parseJson<object>);
  const tokenizer = new Tokenizer(definition, config);
  function split(text: string): string[] {
    const start = tokenizer.tokenize(text.slice(0, maxTokens * CHARACTERS_PER_TOKEN.usual));
    // A cut changes only the last few tokens before it.
    const isEnough = text.length <= maxTokens * CHARACTERS_PER_TOKEN.usual || start.length > maxTokens + SPARE_TOKENS;
    return isEnough ? start : tokenizer.tokenize(text.slice(0, maxTokens * CHARACTERS_PER_TOKEN.most));
  }
  const wrap = (first: string[], second: string[] | null): { tokens: string[]; token_type_ids?: number[] } =>
    tokenizer.post_processor?.post_process(first, second, true) ?? { tokens: [...first, ...(second ?? [])] };
  const unknownId = tokenizer.model?.unk_token_id ?? 0;

  return ({ text, pair }) => {
    const [first, second] = [split(text), pair === undefined ? null : split(pair)];
    const room = maxTokens - wrap([], second && []).tokens.length;
    // The longer text of a pair loses its end first.
    second?.splice(Math.max(Math.floor(room / 2), room - first.length));
    first.splice(room - (second?.length ?? 0));
    const { tokens, token_type_ids: types } = wrap(first, second);
    return {
      ids: tokens.map((token) => tokenizer.token_to_id(token) ?? unknownId),
      types: types ?? tokens.map(() => 0),
    };
  };
}

export async function loadTokenizer(folder: string, maxTokens: number): Promise<Tokenize> {
  return tokenizerOf(await readTokenizerFiles(folder), maxTokens);
}
