import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { URL_IN_TEXT } from "../patterns.js";
import { type Entry, Source } from "../source.js";
import { openBytes } from "./bytes.js";
import { countOf } from "./count.js";
import { openText, type Text } from "./text.js";

/** The files of X's archive are JSON that is assigned to a variable. */
export const ASSIGNMENT = /^\s*(window\.YTD\.\w+\.part\d+|Grailbird\.data\.\w+)\s*=/;
const POSTS_FILE = /^tweets?(-part\d+)?\.js$/;
const REPLY_TO = /^(@\w+ )*/;

/** Where the archive keeps the whole text of the long posts in this file. */
export function notesBeside(path: string): string | undefined {
  return POSTS_FILE.test(basename(path)) ? resolve(join(dirname(path), "note-tweet.js")) : undefined;
}

async function* readAssigned({ head, chunks, ...text }: Text, source: Source): AsyncGenerator<Entry[]> {
  const [assignment = ""] = ASSIGNMENT.exec(head) ?? [];
  const lines = text.newline.repeat(countOf(text.newline, assignment));
  async function* value(): AsyncGenerator<string> {
    let first = true;
    for await (const chunk of chunks) {
      yield first ? lines + chunk.slice(assignment.length) : chunk;
      first = false;
    }
  }
  const { readJson } = await import("./json.js");
  yield* readJson({ ...text, head: head.slice(assignment.length), chunks: value() }, source);
}

const cellOf = ({ names, cells }: Entry, name: string): string => String(cells[names.indexOf(name)]);
const secondOf = (entry: Entry): number => Math.floor(Date.parse(cellOf(entry, "date")) / 1000);
const lettersOf = (text: string): string => text.replace(REPLY_TO, "").replace(URL_IN_TEXT, "").replace(/\P{L}/gu, "");

/** The long texts, by the second in which they were posted. */
async function readNotes(
  path: string,
  { schema, options }: Source,
  signal: AbortSignal,
): Promise<Map<number, string[]>> {
  const source = new Source(path, { ...schema, chosen: {} }, { skipBroken: options.skipBroken });
  const notes = new Map<number, string[]>();
  const { chunks } = await openBytes(source, signal);
  for await (const entries of readAssigned(await openText(chunks, source), source)) {
    for (const entry of entries)
      notes.set(secondOf(entry), [...(notes.get(secondOf(entry)) ?? []), cellOf(entry, "text")]);
  }
  return notes;
}

/** A note has an id of its own, so it is known by its time and its beginning. It lacks a reply's leading names. */
function madeWhole(entry: Entry, notes: ReadonlyMap<number, string[]>): Entry {
  const second = secondOf(entry);
  const near = [second, second - 1, second + 1].flatMap((time) => notes.get(time) ?? []);
  if (near.length === 0) return entry;
  const cut = cellOf(entry, "text");
  const start = lettersOf(cut);
  const note = near.find((text) => start !== "" && lettersOf(text).startsWith(start));
  if (note === undefined) return entry;
  const whole = note.startsWith("@") ? note : REPLY_TO.exec(cut)?.[0] + note;
  return { ...entry, cells: entry.cells.with(entry.names.indexOf("text"), whole) };
}

export async function* readXArchive(text: Text, source: Source, signal: AbortSignal): AsyncGenerator<Entry[]> {
  const path = notesBeside(source.path);
  if (!path || !existsSync(path) || source.schema.chosen.text) return yield* readAssigned(text, source);
  const notes = await readNotes(path, source, signal);
  for await (const entries of readAssigned(text, source)) yield entries.map((entry) => madeWhole(entry, notes));
}
