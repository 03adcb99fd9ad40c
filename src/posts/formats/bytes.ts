import { createReadStream } from "node:fs";
import { access, constants } from "node:fs/promises";
import { addAbortSignal, pipeline, Readable } from "node:stream";
import { InputError } from "../../base/errors.js";
import { figure, pathFault } from "../../base/wording.js";
import { isBomb, LIMITS } from "../limits.js";
import type { Source } from "../source.js";

const BLOCK_BYTES = 1 << 16;

function unreadable(name: string, error: unknown): unknown {
  const fault = pathFault(error);
  return fault ? new InputError(`${name}: it cannot be read, as ${fault}. Check the path.`) : error;
}

/** A stream whose start has been looked at. `all` begins with `head`. */
export interface Peeked<T> {
  head: T[];
  all: AsyncGenerator<T>;
}

/** Reads chunks until they are `length` long in all, without taking them from the stream. */
export async function peek<T extends { length: number }>(
  chunks: AsyncGenerator<T>,
  length: number,
): Promise<Peeked<T>> {
  const head: T[] = [];
  for (let read = 0; read < length; ) {
    const next = await chunks.next();
    if (next.done) break;
    head.push(next.value);
    read += next.value.length;
  }
  async function* all(): AsyncGenerator<T> {
    try {
      yield* head;
      yield* chunks;
    } finally {
      await chunks.return(undefined);
    }
  }
  return { head, all: all() };
}

export interface Bytes {
  /** The first bytes, in hexadecimal. */
  magic: string;
  chunks: AsyncGenerator<Buffer>;
  gzipped: boolean;
}

/** A file's or standard input's bytes, unpacked if they are gzip. Aborting `signal` closes the file. */
export async function openBytes(source: Source, signal: AbortSignal): Promise<Bytes> {
  const open = async (stream: AsyncGenerator<Buffer>, gzipped: boolean): Promise<Bytes> => {
    const { head, all } = await peek(stream, 4);
    return { magic: Buffer.concat(head).toString("hex", 0, 4), chunks: all, gzipped };
  };
  const bytes = await open(fileChunks(source, signal), false);
  return bytes.magic.startsWith("1f8b") ? open(gunzip(bytes.chunks, source), true) : bytes;
}

async function* fileChunks(source: Source, signal: AbortSignal): AsyncGenerator<Buffer> {
  try {
    yield* addAbortSignal(
      signal,
      source.path === "-" ? process.stdin : createReadStream(source.path, { highWaterMark: BLOCK_BYTES }),
    );
  } catch (error) {
    throw unreadable(source.name, error);
  }
}

/** For a caller that has slow work to do before it reads them. */
export async function checkReadable(paths: readonly string[]): Promise<void> {
  for (const path of paths.filter((one) => one !== "-"))
    await access(path, constants.R_OK).catch((error) => Promise.reject(unreadable(path, error)));
}

async function* gunzip(chunks: AsyncGenerator<Buffer>, source: Source): AsyncGenerator<Buffer> {
  const { createGunzip } = await import("node:zlib");
  const unpacker = createGunzip({ chunkSize: BLOCK_BYTES });
  let unpacked = 0;
  try {
    // An error reaches this loop through the last stream, so the callback has nothing to do.
    for await (const chunk of pipeline(Readable.from(chunks), unpacker, () => {})) {
      unpacked += chunk.length;
      if (isBomb(unpacker.bytesWritten, unpacked)) {
        throw source.error(`it unpacks to over ${LIMITS.expansion} times its size. If you trust it, unpack it first.`);
      }
      yield chunk;
    }
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith("Z_")) throw error;
    throw source.error(`the gzip data is damaged or cut short (${(error as Error).message}). Copy it again.`);
  }
}

/** All the bytes at once, for the formats that keep their index at the end. */
export async function wholeFile({ chunks }: Bytes, source: Source): Promise<Buffer> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    parts.push(chunk);
    size += chunk.length;
    if (size > LIMITS.heldBytes) throw tooLargeToHold(source);
  }
  return Buffer.concat(parts);
}

export function tooLargeToHold(source: Source): Error {
  const limit = `${figure(LIMITS.heldBytes / 1e6)} MB, or ${LIMITS.expansion} times its size`;
  return source.error(`it would take over ${limit}, to unpack. Save it as CSV or JSON Lines, which stream.`);
}

export async function* prepend<T>(first: T, rest: AsyncIterable<T>): AsyncGenerator<T> {
  yield first;
  yield* rest;
}
