// Decodes the Parquet file in `workerData`, and answers each message with the next rows.
import { parentPort, workerData } from "node:worker_threads";
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { LIMITS } from "../limits.js";

const BATCH_ROWS = 1000;

export type ParquetReply = unknown[] | "too large" | undefined;

async function* batchesOf(input: string | ArrayBuffer): AsyncGenerator<ParquetReply> {
  const file = typeof input === "string" ? await asyncBufferFromFile(input) : input;
  const metadata = await parquetMetadataAsync(file);
  let rowStart = 0;
  for (const group of metadata.row_groups) {
    if (group.total_byte_size > LIMITS.heldBytes) yield "too large";
    const rowEnd = rowStart + Number(group.num_rows);
    const rows = await parquetReadObjects({ file, metadata, compressors, rowStart, rowEnd });
    for (let start = 0; start < rows.length; start += BATCH_ROWS)
      yield rows.slice(start, start + BATCH_ROWS).map(asJson);
    rowStart = rowEnd;
  }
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

const batches = batchesOf(workerData);
parentPort?.on("message", async () => parentPort?.postMessage((await batches.next()).value));
