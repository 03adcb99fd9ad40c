// Dependency parses in CoNLL-U (universaldependencies.org/format.html). Ids say which sentences make one post. The
// post is then found by its text, because real ids repeat, clash between files and get rounded by spreadsheets.

import { createHash, hash } from "node:crypto";
import { InputError } from "../base/errors.js";
import { Spool } from "../base/spool.js";
import { quoted } from "../base/wording.js";
import { lineSource, readLines } from "../posts/formats/lines.js";
import { remember } from "../posts/limits.js";
import type { Source } from "../posts/source.js";
import type { ReadOptions } from "../posts/types.js";

const COLUMNS = 10;
/** No encoder here reads further into a post. */
const MOST_WORDS = 512;
const COMMENT = /^#\s*(newdoc|sent_id|text|(?:post_|tweet_)?id)\b(?:\s+id)?\s*(?:=(.*))?$/s;

export interface Word {
  form: string;
  lemma: string;
  /** The universal part of speech. */
  pos: string;
  /** The place of the word that it depends on, among the post's words. -1 for a root. */
  head: number;
  relation: string;
}

interface Parsed {
  id?: string;
  text: string;
}

export interface Parses {
  /** Changes with the files' content. */
  readonly version: string;
  /** Throws unless the post has a parse. */
  check(post: Parsed): void;
  wordsOf(post: Parsed): Promise<Word[]>;
  close(): Promise<void>;
}

interface Sentence {
  line: number;
  comments: Record<string, string>;
  words: Word[];
  /** Its tokens as they were written, run together. */
  surface: string;
}

/** Parsers differ in what they do with spacing and control characters, and in nothing else. */
function bare(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Cf}]+/gu, "").normalize();
}

const keyOf = (text: string): string => hash("sha1", bare(text), "base64");

async function* sentencesOf(source: Source): AsyncGenerator<Sentence> {
  const blank = (): Sentence => ({ line: 0, comments: {}, words: [], surface: "" });
  let sentence = blank();
  let writtenUpTo = 0;

  function addWord(text: string, line: number): void {
    const cells = text.split("\t");
    const [id, form, lemma, pos, , , head, relation] = cells;
    const fault = (cause: string) => source.error(`${cause}. Give dependency parses in CoNLL-U.`, line);
    if (cells.length < COLUMNS) throw fault(`the line has ${cells.length} of ${COLUMNS} cells between tabs`);
    const [, range, last] = /^\d+([-.])(\d+)$/.exec(id) ?? [];
    if (range === ".") return;
    if (range || Number(id) > writtenUpTo) sentence.surface += form;
    if (range) {
      writtenUpTo = Number(last);
      return;
    }
    if (Number(id) !== sentence.words.length + 1) throw fault(`${quoted(id)} is not the next word's number`);
    if (!/^\d+$/.test(head) || relation === "_") throw fault(`the word ${quoted(form)} has no head and relation`);
    sentence.line ||= line;
    sentence.words.push({ form, lemma: lemma === "_" ? form : lemma, pos, head: Number(head) - 1, relation });
  }

  function* finish(): Generator<Sentence> {
    const { words, line } = sentence;
    if (words.length === 0) return;
    if (words.some(({ head }) => head >= words.length))
      throw source.error("a word's head lies past the sentence's end. Parse the post again.", line);
    yield sentence;
    [sentence, writtenUpTo] = [blank(), 0];
  }

  for await (const { first, lines } of readLines(source)) {
    for (const [at, text] of lines.entries()) {
      if (text.trim() === "") yield* finish();
      else if (!text.startsWith("#")) addWord(text, first + at);
      else {
        const [, name, value = ""] = COMMENT.exec(text.trim()) ?? [];
        if (name) sentence.comments[name.endsWith("_id") && name !== "sent_id" ? "id" : name] = value.trim();
      }
    }
  }
  yield* finish();
}

/** Whether a sentence goes on from the one before, in the same post. */
function continues({ comments }: Sentence, post: Sentence[]): boolean {
  const first = post[0].comments;
  const last = post[post.length - 1].comments;
  if ("newdoc" in comments) return false;
  if ("newdoc" in first) return (comments.id ?? first.id) === first.id;
  if ("id" in comments || "id" in first) return (comments.id ?? first.id) === first.id;
  // 17-2 follows 17-1, and 17 follows 17.
  const [earlier, later] = [last, comments].map(({ sent_id: id = "" }) => /^(.+[-_.:#]s?)(\d+)$/.exec(id));
  if (earlier && later && earlier[1] === later[1]) return Number(later[2]) === Number(earlier[2]) + 1;
  return "sent_id" in comments && comments.sent_id === last.sent_id;
}

/**
 * The runs of sentences that may be a post. Without `newdoc`, 17-1 and 17-2 could be one post or two, so each sentence
 * comes alone too. Only the right reading will match a text.
 */
async function* candidatesOf(source: Source): AsyncGenerator<Sentence[]> {
  let post: Sentence[] = [];
  let words = 0;
  for await (const sentence of sentencesOf(source)) {
    if (post.length > 0 && !continues(sentence, post)) {
      if (post.length > 1 || "newdoc" in post[0].comments) yield post;
      [post, words] = [[], 0];
    }
    post.push(words < MOST_WORDS ? sentence : { ...sentence, words: [] });
    words += sentence.words.length;
    if (!("newdoc" in post[0].comments)) yield [sentence];
  }
  if (post.length === 0) throw source.error("it holds no parses. Check that it is the file you meant.");
  yield post;
}

function wordsIn(sentences: readonly Sentence[]): Word[] {
  const all: Word[] = [];
  for (const { words } of sentences) {
    const start = all.length;
    for (const word of words.slice(0, Math.max(0, MOST_WORDS - start))) {
      all.push({ ...word, head: word.head < 0 || start + word.head >= MOST_WORDS ? -1 : start + word.head });
    }
  }
  return all;
}

/** Reads the files once. The parses wait in a temporary file, and memory holds a digest for each. */
export async function openParses(files: string | readonly string[], options: ReadOptions = {}): Promise<Parses> {
  const [paths, spool, places, content] = [
    [files].flat(),
    await Spool.open(),
    new Map<string, number>(),
    createHash("sha1"),
  ];
  try {
    for (const path of paths) {
      for await (const sentences of candidatesOf(lineSource(path, "parse", options))) {
        // `text` is for a parser that rewrites its tokens.
        const texts = [
          sentences.map(({ surface }) => surface),
          sentences.map(({ comments, surface }) => comments.text ?? surface),
        ];
        const keys = texts.map((parts) => keyOf(parts.join(""))).filter((key) => !places.has(key));
        if (keys.length === 0) continue;
        const block = Buffer.from(JSON.stringify(wordsIn(sentences).map(Object.values)));
        for (const key of keys) remember(places, key, spool.length);
        content.update(keys.join()).update(block);
        await spool.append(block);
      }
    }
  } catch (error) {
    await spool.close();
    throw error;
  }

  /** Absent for an empty post, which has no words to parse. */
  function placeOf({ id, text }: Parsed): number | undefined {
    if (bare(text) === "") return undefined;
    const place = places.get(keyOf(text));
    if (place !== undefined) return place;
    throw new InputError(
      `${paths.join(", ")}: no parse has the text of post ${quoted(id)} (${quoted(text)}). ` +
        "Parse the posts as they now are, and add that file with --parses.",
    );
  }

  return {
    version: content.digest("hex"),
    check: (post) => void placeOf(post),
    async wordsOf(post) {
      const place = placeOf(post);
      const rows: [string, string, string, number, string][] =
        place === undefined ? [] : JSON.parse(String(await spool.read(place)));
      return rows.map(([form, lemma, pos, head, relation]) => ({ form, lemma, pos, head, relation }));
    },
    close: () => spool.close(),
  };
}
