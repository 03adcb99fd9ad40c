import { stat } from "node:fs/promises";
import { type AsyncBuffer, asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { rowsOf } from "../exports/index.js";
import { LIMITS } from "../limits.js";
import type { Entry, Source } from "../source.js";
import { type Bytes, tooLargeToHold, wholeFile } from "./bytes.js";
import { addEntries } from "./json.js";

const BATCH_ROWS = 1000;

/** Parquet, a row group at a time. */
export async function* readParquet(bytes: Bytes, source: Source): AsyncGenerator<Entry[]> {
  source.unit = "row";
  const unreadable = (error: Error): never => {
    throw source.error(`the Parquet data is damaged or cut short (${error.message}). Copy or export it again.`);
  };
  const file = await randomAccess(bytes, source);
  const metadata = await parquetMetadataAsync(file).catch(unreadable);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    if (group.total_byte_size > LIMITS.heldBytes) throw tooLargeToHold(source);
    const rowEnd = rowStart + Number(group.num_rows);
    const rows = await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd }).catch(unreadable);
    for (let start = 0; start < rows.length; start += BATCH_ROWS) {
      const entries: Entry[] = [];
      rows.slice(start, start + BATCH_ROWS).forEach((row, at) => {
        const line = rowStart + start + at + 1;
        try {
          addEntries(entries, rowsOf(asJson(row), source), line, source);
        } catch (error) {
          source.recover(error, line);
        }
      });
      yield entries;
    }
    rowStart = rowEnd;
  }
}

async function randomAccess(bytes: Bytes, source: Source): Promise<AsyncBuffer> {
  if (source.path !== "-" && !bytes.gzipped && (await stat(source.path)).isFile())
    return asyncBufferFromFile(source.path);
  return new Uint8Array(await wholeFile(bytes, source)).buffer;
}

/** Parquet's own types as the JSON that stands for them. */
function asJson(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  // An id that was stored as a double has lost digits, and this form earns the warning for it.
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return value.toExponential();
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Array.isArray(value)) return value.map(asJson);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, asJson(item)]));
}
