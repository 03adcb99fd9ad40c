// Emotion lexicons, in the shapes that they are handed out in.
import Papa from "papaparse";
import { figure, quoted } from "../base/wording.js";
import { plainName } from "../posts/columns.js";
import { isRecord } from "../posts/exports/platform.js";
import { lineSource, readLines } from "../posts/formats/lines.js";
import { LIMITS } from "../posts/limits.js";
import type { Source } from "../posts/source.js";
import type { ReadOptions } from "../posts/types.js";

/** A file with more is not a lexicon of emotions, or has its columns the other way round. */
const MOST_EMOTIONS = 100;
const SHAPES = "Give a table of word and emotion, as NRC's is, JSON of each word's emotions, or SenticNet's .py file.";
const WORD_COLUMN = /^(english)?(words?|terms?|lemma|concept)$/;
const EMOTION_COLUMN = /^(emotions?|affect(category|dimension)?|category|tags?|label|sentiment)$/;
const SENTIC_LINE = /^senticnet\[(['"])(.+?)\1\] *= *\[(.*)/;

type Tagged = [word: string, emotion: string];

/** Words in lower case, each with its emotions. */
export type Lexicon = Map<string, string[]>;

const numberIn = (cell = ""): number => (cell === "" ? Number.NaN : Number(cell.replace(",", ".")));
const isNumber = (cell?: string): boolean => !Number.isNaN(numberIn(cell));

function fromJson(text: string, source: Source): Tagged[] {
  let words: object;
  try {
    words = JSON.parse(text);
  } catch (error) {
    throw source.error(`it is not valid JSON (${(error as Error).message}). Copy it again.`);
  }
  return Object.entries(words).flatMap(([word, given]) => {
    const emotions = isRecord(given) ? Object.keys(given).filter((name) => Number(given[name]) > 0) : [given].flat();
    if (Array.isArray(words) || emotions.some((emotion) => typeof emotion !== "string"))
      throw source.error(`${quoted(word)} has ${quoted(given)} for its emotions. ${SHAPES}`);
    return emotions.map((emotion): Tagged => [word, emotion]);
  });
}

function fromSenticNet(lines: string[]): Tagged[] {
  return lines.flatMap((line) => {
    const [, , word, values = ""] = SENTIC_LINE.exec(line) ?? [];
    return Array.from(values.matchAll(/['"]#(\w+)/g), ([, mood]): Tagged => [word, mood]);
  });
}

/** A row for each word and emotion, perhaps with a weight that may be 0; or, under a header, a column for each emotion. */
function fromTable(lines: string[], source: Source): Tagged[] {
  const last = lines.findLast((line) => /[^\s,;]/.test(line)) ?? "";
  const delimiter = ["\t", ";", ","].find((mark) => last.includes(mark));
  if (!delimiter) return [];
  const split = (line: string): string[] =>
    line.includes('"') && delimiter !== "\t"
      ? Papa.parse<string[]>(line, { delimiter }).data[0]
      : line.split(delimiter);
  const rows = lines.map((line) => split(line).map((cell) => cell.trim().replace(/^"(.*)"$/, "$1")));
  const columnOf = (row: string[], name: RegExp): number => row.findIndex((cell) => name.test(plainName(cell)));
  // A title or a licence may stand above the table. "word" is a word too, so a header needs a second sign.
  const isHeader = (row: string[], at: number): boolean =>
    columnOf(row, WORD_COLUMN) >= 0 &&
    !row.some(isNumber) &&
    (columnOf(row, EMOTION_COLUMN) >= 0 || rows[at + 1]?.some(isNumber));
  const top = rows.slice(0, 50).findIndex(isHeader);
  const header = rows[top] ?? ["word", "emotion"];
  const word = columnOf(header, WORD_COLUMN);
  const emotion = columnOf(header, EMOTION_COLUMN);
  const start = top >= 0 ? top + 1 : rows.findIndex((row) => row[0] && row[1]);

  return rows.flatMap((row, at): Tagged[] => {
    if (at < start || row.every((cell) => cell === "")) return [];
    const marked = header.filter((name, column) => name !== "" && column !== word && numberIn(row[column]) > 0);
    if (emotion < 0) return marked.map((name) => [row[word], name]);
    if (!row[word] || !row[emotion] || isNumber(row[emotion]))
      throw source.error(`${quoted(lines[at])} is not a word and its emotion. ${SHAPES}`, at + 1);
    const weight = row.slice(Math.max(word, emotion) + 1).find(isNumber);
    return weight === undefined || numberIn(weight) > 0 ? [[row[word], row[emotion]]] : [];
  });
}

export async function readLexicon(path: string, options: ReadOptions = {}): Promise<Lexicon> {
  const source = lineSource(path, "word", options);
  const lines = [] as string[];
  let size = 0;
  for await (const batch of readLines(source, LIMITS.jsonValue)) {
    for (const line of batch.lines) size += lines[lines.push(line) - 1].length + 1;
    if (size > LIMITS.jsonValue)
      throw source.error(`it is over ${figure(LIMITS.jsonValue)} characters long, the most that is read. ${SHAPES}`);
  }
  const isJson = /^\s*[{[]/.test(lines.find((line) => line.trim() !== "") ?? "");
  const isSenticNet = lines.some((line) => SENTIC_LINE.test(line));
  const tagged = isJson
    ? fromJson(lines.join("\n"), source)
    : isSenticNet
      ? fromSenticNet(lines)
      : fromTable(lines, source);

  const [lexicon, emotions] = [new Map() as Lexicon, new Set<string>()];
  for (const [word, emotion] of tagged.map((pair) => pair.map((cell) => cell.normalize().toLowerCase()))) {
    if (emotions.add(emotion).size > MOST_EMOTIONS)
      throw source.error(`it names over ${MOST_EMOTIONS} emotions, such as ${quoted(emotion)}. ${SHAPES}`);
    lexicon.set(word, [...new Set([...(lexicon.get(word) ?? []), emotion])]);
  }
  if (lexicon.size === 0) throw source.error(`it gives no word an emotion. ${SHAPES}`);
  return lexicon;
}
