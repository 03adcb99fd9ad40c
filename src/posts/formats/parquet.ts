import { once } from "node:events";
import { stat } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { addEntries, rowsOf } from "../exports/index.js";
import type { Entry, Source } from "../source.js";
import { type Bytes, tooLargeToHold, wholeFile } from "./bytes.js";
import type { ParquetReply } from "./parquet-worker.js";

const WORKER = new URL("../../../dist/posts/formats/parquet-worker.js", import.meta.url);
/** Many times what a sound file's row group takes. */
const patienceMs = (fileBytes: number): number => 10_000 + Math.ceil(fileBytes / 500);

/** Parquet, a row group at a time. Damaged data can make the decoder loop or crash, so it runs in a thread of its own. */
export async function* readParquet(bytes: Bytes, source: Source): AsyncGenerator<Entry[]> {
  source.unit = "row";
  const { input, size } = await randomAccess(bytes, source);
  const worker = new Worker(WORKER, { workerData: input, execArgv: [] });
  // A reading that is abandoned must not keep the process alive. While one waits, the watchdog does.
  worker.unref();
  const failed = new AbortController();
  worker.on("error", (error) => failed.abort(error));
  async function next(): Promise<ParquetReply> {
    const watchdog = setTimeout(
      () => failed.abort(new Error("decoding does not end")),
      Math.min(patienceMs(size), 600_000),
    );
    worker.postMessage("next");
    try {
      return (await once(worker, "message", { signal: failed.signal }))[0];
    } catch {
      const cause = failed.signal.reason?.message;
      throw source.error(`the Parquet data is damaged or cut short (${cause}). Copy or export it again.`);
    } finally {
      clearTimeout(watchdog);
    }
  }

  try {
    let line = 0;
    for (let rows = await next(); rows; rows = await next()) {
      if (rows === "too large") throw tooLargeToHold(source);
      const entries: Entry[] = [];
      for (const row of rows) {
        line++;
        try {
          addEntries(entries, rowsOf(row, source), line, source);
        } catch (error) {
          source.recover(error, line);
        }
      }
      yield entries;
    }
  } finally {
    await worker.terminate();
  }
}

/** The file's path or, where it is packed or comes down a pipe, all its bytes. */
async function randomAccess(bytes: Bytes, source: Source): Promise<{ input: string | ArrayBuffer; size: number }> {
  const file = source.path === "-" || bytes.gzipped ? undefined : await stat(source.path);
  if (file?.isFile()) return { input: source.path, size: file.size };
  const { buffer } = new Uint8Array(await wholeFile(bytes, source));
  return { input: buffer, size: buffer.byteLength };
}
