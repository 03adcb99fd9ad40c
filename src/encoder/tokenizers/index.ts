import { Tokenizer } from "@huggingface/tokenizers";
import { parseJson, readTokenizerFiles } from "../hub/files.js";
import type { EncoderInput, Tokens } from "../types.js";
import { NONE, type PieceModel } from "./trie.js";
import { type UnigramDefinition, unigramModel } from "./unigram.js";
import { type WordPieceDefinition, wordPieceModel } from "./word-piece.js";
import { type Definition, splitsAtWords, wordByWord } from "./words.js";

/** Text past the most characters for each token allowed is never read, so a huge post costs no more than a long one. */
const CHARACTERS_PER_TOKEN = { usual: 7, most: 32 };
const SPARE_TOKENS = 32;
/** They stand for a pair's two texts while the library adds the special tokens. */
const TEXT_MARKS = ["\0first", "\0second"];

export type Tokenize = (input: EncoderInput) => Tokens;

interface Pipeline {
  tokenizer: Tokenizer;
  /** Our own models give ids already. */
  idOf(token: string | number): number;
}

/**
 * The library normalises, splits words and finds the added tokens. Its model gets no vocabulary and is never asked: for
 * DeBERTa it takes most of a second to start, and ten times as long as ours for each post.
 */
function aroundModel({ trie, unknownId, split }: PieceModel, emptied: object, config: object): Pipeline {
  const tokenizer = new Tokenizer(emptied, config);
  const added = new Map([...tokenizer.get_added_tokens_decoder()].map(([id, { content }]) => [content, id]));
  function model(words: string[]): number[] {
    const ids: number[] = [];
    for (const word of words) split(word, ids);
    return ids;
  }
  function idOf(token: string | number): number {
    const id = typeof token === "number" ? token : (added.get(token) ?? trie.pieceAt(trie.walk(token)));
    return id === NONE ? unknownId : id;
  }
  return { tokenizer: Object.assign(tokenizer, { model }), idOf };
}

function pipelineOf(definition: { model?: { type?: string } }, config: object): Pipeline {
  const { model } = definition;
  const emptied = (empty: object): object => ({ ...definition, model: { ...model, ...empty } });
  if (model?.type === "Unigram")
    return aroundModel(unigramModel(model as UnigramDefinition), emptied({ unk_id: 0, vocab: [["", 0]] }), config);
  if (model?.type === "WordPiece")
    return aroundModel(wordPieceModel(model as WordPieceDefinition), emptied({ vocab: {} }), config);
  const tokenizer = new Tokenizer(definition, config);
  return { tokenizer, idOf: (token) => tokenizer.token_to_id(token as string) ?? tokenizer.model?.unk_token_id ?? 0 };
}

/** The special tokens around one text or two, with the places of the texts among them. */
function templateOf({ tokenizer, idOf }: Pipeline, isPair: boolean): { id: number; text: number; type: number }[] {
  const [first, second] = TEXT_MARKS.map((mark) => [mark]);
  const { tokens, token_type_ids: types }: { tokens: string[]; token_type_ids?: number[] } =
    tokenizer.post_processor?.post_process(first, isPair ? second : null, true) ?? {
      tokens: TEXT_MARKS.slice(0, isPair ? 2 : 1),
    };
  return tokens.map((token, at) => ({ id: idOf(token), text: TEXT_MARKS.indexOf(token), type: types?.[at] ?? 0 }));
}

/**
 * Tokenizes, trims, and only then adds the special tokens: the library's own truncation drops the closing separator,
 * and it takes a pair with an empty text for a single text.
 */
export async function loadTokenizer(folder: string, maxTokens: number): Promise<Tokenize> {
  const [definition, config = {}] = (await readTokenizerFiles(folder)).map(parseJson<Definition & { model?: object }>);
  const pipeline = pipelineOf(definition, config);
  const whole = (text: string): number[] => pipeline.tokenizer.tokenize(text).map(pipeline.idOf);
  const idsOf = splitsAtWords(definition) && !("remove_space" in config) ? wordByWord(whole) : whole;
  const templates = [false, true].map((isPair) => templateOf(pipeline, isPair));

  function split(text: string): number[] {
    const start = idsOf(text.slice(0, maxTokens * CHARACTERS_PER_TOKEN.usual));
    // A cut changes only the last few tokens before it.
    const isEnough = text.length <= maxTokens * CHARACTERS_PER_TOKEN.usual || start.length > maxTokens + SPARE_TOKENS;
    return isEnough ? start : idsOf(text.slice(0, maxTokens * CHARACTERS_PER_TOKEN.most));
  }

  return ({ text, pair }) => {
    const texts = (pair === undefined ? [text] : [text, pair]).map(split);
    const [first, second] = texts;
    const template = templates[texts.length - 1];
    const room = maxTokens - (template.length - texts.length);
    // The longer text of a pair loses its end first.
    second?.splice(Math.max(Math.floor(room / 2), room - first.length));
    first.splice(room - (second?.length ?? 0));
    const tokens: Tokens = { ids: [], types: [] };
    for (const part of template) {
      for (const id of texts[part.text] ?? [part.id]) {
        tokens.ids.push(id);
        tokens.types.push(part.type);
      }
    }
    return tokens;
  };
}
