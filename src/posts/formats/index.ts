import { extname } from "node:path";
import { warnUnused } from "../../base/unused-options.js";
import { quoted } from "../../base/wording.js";
import { unpackTable } from "../exports/index.js";
import type { Entry, Source } from "../source.js";
import { FORMATS, type Format, type ReadOptions } from "../types.js";
import { openBytes } from "./bytes.js";
import type { Dialect } from "./delimited.js";
import { readPlain } from "./plain.js";
import { openText, type Text } from "./text.js";
import { ASSIGNMENT, readXArchive } from "./x-archive.js";

const BINARY_FORMATS: Record<string, Format> = { "504b0304": "xlsx", "50415231": "parquet" };

const UNREAD_FORMATS: Record<string, string> = {
  d0cf11e0: "an old or password-protected Excel file. Save it as .xlsx without a password, or as CSV",
  "25504446": "a PDF. Save its posts as CSV or plain text",
  "28b52ffd": "packed with zstd. Pipe it in: zstd -dc --long=31 FILE | stancegraph COMMAND -",
  fd377a58: "packed with xz. Pipe it in: xz -dc FILE | stancegraph COMMAND -",
  "425a6839": "packed with bzip2. Pipe it in: bzip2 -dc FILE | stancegraph COMMAND -",
};

const JSON_START = /^\s*(\{\s*["}]|\[\s*[[{"\]])/;

/** A file's rows, in batches. What the file holds decides its format; its name only breaks a tie. */
export async function* readEntries(source: Source): AsyncGenerator<Entry[]> {
  const { format } = source.options;
  if (format && !FORMATS.includes(format))
    throw source.error(`the format ${quoted(format)} is not ${FORMATS.join(", ")}.`);
  const reading = new AbortController();
  try {
    const bytes = await openBytes(source, reading.signal);
    if (UNREAD_FORMATS[bytes.magic]) throw source.error(`it is ${UNREAD_FORMATS[bytes.magic]}.`);
    const binary = format ?? BINARY_FORMATS[bytes.magic];
    if (binary === "xlsx") notFor(source, "a workbook", "encoding", "delimiter");
    else if (binary === "parquet") notFor(source, "Parquet", "encoding", "delimiter", "header", "sheet");
    else notFor(source, "no workbook", "sheet");
    if (binary === "xlsx") yield* unpackTable((await import("./xlsx.js")).readXlsx(bytes, source), source);
    else if (binary === "parquet") yield* (await import("./parquet.js")).readParquet(bytes, source);
    else yield* readText(await openText(bytes.chunks, source), source, reading.signal);
  } finally {
    reading.abort();
  }
}

function notFor(source: Source, kind: string, ...names: (keyof ReadOptions)[]): void {
  warnUnused(source.options, names, `${source.name} is ${kind}`);
}

async function* readText(text: Text, source: Source, signal: AbortSignal): AsyncGenerator<Entry[]> {
  const { format, header, delimiter } = source.options;
  const extension = extname(source.path.toLowerCase().replace(/\.gz$/, "")).slice(1);
  const isPlain = format === "txt" || (text.head.trim() === "" && !/json/.test(format ?? extension));
  const isArchive = ASSIGNMENT.test(text.head);
  const isJson = format ? format.startsWith("json") : JSON_START.test(text.head) || extension.includes("json");
  if (isPlain || isArchive || isJson) notFor(source, "no table", "delimiter", "header");
  if (isPlain) return yield* readPlain(text, source);
  if (isArchive) return yield* readXArchive(text, source, signal);
  if (isJson) return yield* (await import("./json.js")).readJson(text, source);
  const { findDialect, readDelimited } = await import("./delimited.js");
  const dialect = findDialect(text, source);
  const table = format || header || delimiter || /^[ct]sv$/.test(extension) || looksLikeTable(dialect, source);
  yield* table ? unpackTable(readDelimited(text, dialect, source), source) : readPlain(text, source);
}

/** Whether text with no telling name is a table. One without a header must not pass for a post on each line. */
function looksLikeTable({ header, rows, delimiter }: Dialect, source: Source): boolean {
  if (header && (header.index === 0 || header.score > 1 || source.schema.chosen.text)) return true;
  // The last row may be cut short.
  const whole = rows.slice(0, Math.max(1, rows.length - 1)).filter((row) => row.join("") !== "");
  const even = whole.length > 0 && whole.every((row) => row.length > 1 && row.length === whole[0].length);
  // In prose, a space follows a comma.
  return even && (delimiter === "\t" || whole.every((row) => !row[1].startsWith(" ") && whole.length > 1));
}
