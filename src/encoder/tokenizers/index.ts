import { Tokenizer } from "@huggingface/tokenizers";
import { parseJson, readTokenizerFiles } from "../hub/files.js";
import type { EncoderInput, Tokens } from "../types.js";
import { type UnigramDefinition, unigramOf } from "./unigram.js";
import { type WordPieceDefinition, wordPieces } from "./word-piece.js";
import { type Definition, splitsAtWords, wordByWord } from "./words.js";

/** Text past the most characters for each token allowed is never read, so a huge post costs no more than a long one. */
const CHARACTERS_PER_TOKEN = { usual: 7, most: 32 };
const SPARE_TOKENS = 32;
/** They stand for a pair's two texts while the library adds the special tokens. */
const TEXT_MARKS = ["\0first", "\0second"];

export type Tokenize = (input: EncoderInput) => Tokens;

interface Pipeline {
  tokenizer: Tokenizer;
  idOf(token: string): number;
}

/** The library normalises, splits words and finds the added tokens. Where we have the model, its own is never asked. */
function pipelineOf(definition: { model?: { type?: string } }, config: object): Pipeline {
  function around(emptied: object, split: (texts: string[]) => string[], idOf: Pipeline["idOf"]): Pipeline {
    const tokenizer = new Tokenizer({ ...definition, model: { ...definition.model, ...emptied } }, config);
    const added = new Map([...tokenizer.get_added_tokens_decoder()].map(([id, { content }]) => [content, id]));
    return { tokenizer: Object.assign(tokenizer, { model: split }), idOf: (token) => added.get(token) ?? idOf(token) };
  }
  if (definition.model?.type === "Unigram") {
    const model = definition.model as UnigramDefinition;
    const { ids, split } = unigramOf(model);
    return around({ unk_id: 0, vocab: [["", 0]] }, split, (token) => ids.get(token) ?? model.unk_id);
  }
  if (definition.model?.type === "WordPiece") {
    const model = definition.model as WordPieceDefinition;
    return around({ vocab: {} }, wordPieces(model), (token) => model.vocab[token] ?? model.vocab[model.unk_token]);
  }
  const tokenizer = new Tokenizer(definition, config);
  return { tokenizer, idOf: (token) => tokenizer.token_to_id(token) ?? tokenizer.model?.unk_token_id ?? 0 };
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
