// Before tokenizer.json, a tokenizer was a vocabulary and some settings. This builds the one from the others.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../base/errors.js";
import { quoted } from "../../base/wording.js";
import { readJson, TOKENIZER, TOKENIZER_CONFIG } from "./files.js";

export const WORD_PIECES = "vocab.txt";
export const MERGES = "merges.txt";
const BYTE_PIECES = "vocab.json";
const ADDED = "added_tokens.json";
const SPECIAL = "special_tokens_map.json";
export const VOCABULARY_FILES = [WORD_PIECES, BYTE_PIECES, MERGES, ADDED, SPECIAL];

/** An uncased vocabulary has next to no capitals, and a cased one has them in a tenth of its entries or more. */
const CASED_FROM = 0.01;
const ONE_MODEL = "Use whole copies of one model's files.";

type Token = string | { content: string; [trait: string]: unknown };
type Ids = Record<string, number>;

interface Settings {
  tokenizer_class?: string;
  do_lower_case?: boolean;
  strip_accents?: boolean | null;
  tokenize_chinese_chars?: boolean;
  add_prefix_space?: boolean;
  additional_special_tokens?: Token[];
  added_tokens_decoder?: Record<string, Token>;
  [role: `${string}_token`]: Token | null | undefined;
}

interface Kind {
  /** The architectures that use it, unless they name a tokenizer that is none of theirs. */
  users: RegExp;
  files: string[];
  roles: Record<string, Token>;
  read(folder: string): Promise<Ids>;
  parts(vocab: Ids, role: (name: string) => [string, number], settings: Settings, folder: string): Promise<object>;
}

async function linesOf(folder: string, file: string): Promise<string[]> {
  const text = await readFile(join(folder, file), "utf8");
  return text
    .replace(/^\uFEFF/, "")
    .trimEnd()
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd());
}

function isCased(vocab: Ids): boolean {
  const words = Object.keys(vocab).filter((token) => !token.startsWith("["));
  return words.filter((word) => word !== word.toLowerCase()).length > CASED_FROM * words.length;
}

const KINDS: Kind[] = [
  {
    users: /^(bert|distilbert|electra|mobilebert)$/,
    files: [WORD_PIECES],
    roles: { unk: "[UNK]", cls: "[CLS]", sep: "[SEP]", pad: "[PAD]", mask: "[MASK]" },
    read: async (folder) => Object.fromEntries((await linesOf(folder, WORD_PIECES)).map((token, id) => [token, id])),
    parts: async (vocab, role, settings) => ({
      normalizer: {
        type: "BertNormalizer",
        clean_text: true,
        handle_chinese_chars: settings.tokenize_chinese_chars ?? true,
        strip_accents: settings.strip_accents ?? null,
        lowercase: settings.do_lower_case ?? !isCased(vocab),
      },
      pre_tokenizer: { type: "BertPreTokenizer" },
      post_processor: { type: "BertProcessing", sep: role("sep"), cls: role("cls") },
      decoder: { type: "WordPiece", prefix: "##", cleanup: true },
      model: {
        type: "WordPiece",
        unk_token: role("unk")[0],
        continuing_subword_prefix: "##",
        max_input_chars_per_word: 100,
        vocab,
      },
    }),
  },
  {
    users: /^(roberta|bart)$/,
    files: [BYTE_PIECES, MERGES],
    roles: { unk: "<unk>", cls: "<s>", sep: "</s>", pad: "<pad>", mask: { content: "<mask>", lstrip: true } },
    read: (folder) => readJson(folder, BYTE_PIECES),
    async parts(vocab, role, { add_prefix_space = false }, folder) {
      const bytes = { type: "ByteLevel", add_prefix_space, trim_offsets: true };
      const merges = (await linesOf(folder, MERGES)).filter((line) => line && !line.startsWith("#version"));
      const broken = merges.find((line) => !Object.hasOwn(vocab, line.replace(" ", "")));
      if (broken)
        throw new InputError(`${join(folder, MERGES)} has ${quoted(broken)}, which ${BYTE_PIECES} lacks. ${ONE_MODEL}`);
      return {
        normalizer: null,
        pre_tokenizer: bytes,
        post_processor: { ...bytes, type: "RobertaProcessing", sep: role("sep"), cls: role("cls") },
        decoder: bytes,
        model: { type: "BPE", vocab, merges },
      };
    },
  },
];

/** The content of tokenizer.json, or nothing where the folder has no vocabulary of a kind that its model uses. */
export async function tokenizerFrom(folder: string, config: Record<string, unknown>): Promise<object | undefined> {
  const has = (file: string): boolean => existsSync(join(folder, file));
  const optional = async <T>(file: string): Promise<T> => (has(file) ? readJson<T>(folder, file) : ({} as T));
  const kind = KINDS.find(({ users, files }) => users.test(String(config.model_type)) && files.every(has));
  if (!kind) return undefined;
  const settings = { ...(await optional<Settings>(TOKENIZER_CONFIG)), ...(await optional<Settings>(SPECIAL)) };
  const named = String(settings.tokenizer_class ?? config.tokenizer_class ?? config.model_type);
  if (!kind.users.test(named.replace(/Tokenizer(Fast)?$/, "").toLowerCase()))
    throw new InputError(`${folder} needs ${quoted(named)}, which cannot run here. Give a model with ${TOKENIZER}.`);

  const vocab = { ...(await kind.read(folder)) };
  const described = Object.entries({ ...settings.added_tokens_decoder }).map(([id, token]) => ({
    ...traits(token),
    id: Number(id),
  }));
  const added = Object.entries({ ...(await optional<Ids>(ADDED)) }).map(([content, id]) => ({
    content,
    id,
    normalized: true,
  }));
  const ids = new Map([
    ...Object.entries(vocab),
    ...[...added, ...described].map(({ content, id }) => [content, id] as const),
  ]);
  const tokenOf = (name: string) => traits(settings[`${name}_token`] ?? kind.roles[name]);
  function role(name: string): [string, number] {
    const { content } = tokenOf(name);
    if (ids.has(content)) return [content, ids.get(content) as number];
    throw new InputError(`${join(folder, kind?.files[0] ?? "")} lacks the token ${quoted(content)}. ${ONE_MODEL}`);
  }
  const special = [
    ...Object.keys(kind.roles).map((name) => ({ ...traits(kind.roles[name]), ...tokenOf(name) })),
    ...(settings.additional_special_tokens ?? []).map(traits),
  ].flatMap((token) => (ids.has(token.content) ? { ...token, id: ids.get(token.content), special: true } : []));
  const plain = { single_word: false, lstrip: false, rstrip: false, normalized: false, special: false };
  const tokens = new Map([...added, ...special, ...described].map((token) => [token.content, { ...plain, ...token }]));
  const rows = Number(config.vocab_size ?? Infinity);
  if (![...ids.values()].every((id) => Number.isInteger(id) && id >= 0 && id < rows))
    throw new InputError(`${join(folder, kind.files[0])} has tokens that the model has no place for. ${ONE_MODEL}`);
  return { version: "1.0", added_tokens: [...tokens.values()], ...(await kind.parts(vocab, role, settings, folder)) };
}

function traits(token: Token): Exclude<Token, string> {
  return typeof token === "string" ? { content: token } : token;
}
