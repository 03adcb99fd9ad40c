// undici's RetryAgent is not used: it cannot go on from an earlier run, and it gives up on a server without ranges.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getProxyForUrl } from "proxy-from-env";
import { type Dispatcher, fetch, type Headers, ProxyAgent, type Response } from "undici";
import { cacheFolder, checkCacheWritable } from "./cache-folder.js";
import { InputError, ResourceError } from "./errors.js";
import { type Content, fileDigest } from "./hash.js";
import { withLock } from "./lock.js";
import {
  completePartial,
  discardPartial,
  extendPartial,
  findPartial,
  newPartial,
  type PartialDownload,
} from "./partial-download.js";
import type { OnProgress } from "./progress.js";
import { faultOfStatus, PassingFault, secondsBeforeRetry } from "./retry.js";

const NOT_THE_FILE = /^(version https:\/\/git-lfs|\s*<(!doctype|html))/i;
const MEGABYTE = 1e6;
const FEWEST_MEGABYTES_SHOWN = 5;
const FEWEST_SECONDS_SHOWN = 5;
/** In a row. A try that gets further into the file than any before it starts the count again. */
const MOST_TRIES = 5;
const PARTIAL_CONTENT = 206;
const BAD_RANGE = 416;

export interface Download {
  url: string;
  /** Where it goes. */
  path: string;
  /** For a message: the file, whose it is, and what to do if it does not come. */
  file: string;
  of: string;
  remedy: string;
  /** Goes to the URL's own origin alone: fetch drops it when a redirect leaves that. */
  token?: string;
  expected?: Content;
  /** Statuses that the caller deals with. Any other but success is an error. */
  tolerated?: readonly number[];
  onProgress?: OnProgress;
}

export type Answer = Pick<Response, "status" | "headers">;

/** What one try hands to the next. */
interface Transfer extends Download {
  dispatcher?: Dispatcher;
  partial?: PartialDownload;
}

/** What arrived is not the file, so none of it is kept. */
class WrongContent extends Error {}

/** A weak ETag does not promise the same bytes, and that of a compressed answer is not the file's. */
function versionOf(headers: Headers): string {
  const version = headers.get("etag") ?? headers.get("last-modified") ?? "";
  return version.startsWith("W/") || headers.has("content-encoding") ? "" : version;
}

async function* checkedBody(response: Response, from: number, download: Download): AsyncGenerator<Uint8Array> {
  const { of, expected, onProgress } = download;
  const total = (expected?.bytes ?? from + Number(response.headers.get("content-length"))) / MEGABYTE;
  let bytes = from;
  let start = "";
  for await (const chunk of response.body ?? []) {
    if (bytes < 64 && from === 0) start += Buffer.from(chunk.subarray(0, 64)).toString("latin1");
    if (NOT_THE_FILE.test(start))
      throw new WrongContent("the server sent a Git LFS pointer or a web page in its place");
    bytes += chunk.length;
    if (expected && bytes > expected.bytes)
      throw new WrongContent(`the server sent more than its ${expected.bytes} bytes`);
    if (total > FEWEST_MEGABYTES_SHOWN)
      onProgress?.({ task: `Downloading ${of}`, unit: "MB", done: bytes / MEGABYTE, total });
    yield chunk;
  }
  if (bytes === 0) throw new WrongContent("the server sent an empty file");
}

function request({ url, token, expected, dispatcher, partial }: Transfer): Promise<Response> {
  const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
  if (partial?.bytes) headers.range = `bytes=${partial.bytes}-`;
  if (partial?.bytes && partial.version && !expected) headers["if-range"] = partial.version;
  return fetch(url, { headers, dispatcher });
}

async function forgetPartial(transfer: Transfer): Promise<void> {
  await discardPartial(transfer.partial);
  transfer.partial = undefined;
}

async function startAgain(transfer: Transfer, reason: string): Promise<never> {
  await forgetPartial(transfer);
  throw new PassingFault(reason, 0);
}

/** Saves a successful answer: after what has arrived if it is the rest of that, and else from the start. */
async function receive(response: Response, transfer: Transfer): Promise<void> {
  const { path, expected } = transfer;
  const version = expected?.sha256 ?? newPartial(path, versionOf(response.headers)).version;
  if (response.status !== PARTIAL_CONTENT) await forgetPartial(transfer);
  transfer.partial ??= newPartial(path, version);
  const { partial } = transfer;
  const from = partial.bytes;
  const range = /^bytes (\d+)-\d+\/(\d+)$/.exec(response.headers.get("content-range") ?? "");
  // Some stores ignore If-Range, so the version is compared here too.
  if (response.status === PARTIAL_CONTENT && (Number(range?.[1]) !== from || version !== partial.version))
    await startAgain(transfer, "the server sent a part that does not fit the one before");

  await extendPartial(partial, checkedBody(response, from, transfer));
  if (range && partial.bytes < Number(range[2])) throw new PassingFault("the server sent only a part", 0);
  if (expected && (await fileDigest(partial.path)) !== expected.sha256) {
    const fault = "what the server sent has another SHA-256";
    // The part that was kept may be the one at fault.
    if (from > 0) await startAgain(transfer, fault);
    throw new WrongContent(fault);
  }
  await completePartial(partial, path);
}

async function tryOnce(transfer: Transfer): Promise<Answer> {
  const response = await request(transfer);
  const { status, headers } = response;
  try {
    if (response.ok) await receive(response, transfer);
    else if (status === BAD_RANGE) await startAgain(transfer, `HTTP ${status}`);
    else if (!transfer.tolerated?.includes(status)) throw faultOfStatus(status, headers);
    return { status, headers };
  } finally {
    await response.body?.cancel().catch(() => {});
  }
}

async function wait(seconds: number, { of, onProgress }: Download): Promise<void> {
  const show = seconds >= FEWEST_SECONDS_SHOWN ? onProgress : undefined;
  const event = { task: `Waiting to ask again for ${of}`, unit: "seconds", total: seconds };
  for (let done = 0; done < seconds; done++) {
    show?.({ ...event, done });
    await sleep(1000 * Math.min(1, seconds - done));
  }
  show?.({ ...event, done: seconds });
}

async function tryUntilDone(transfer: Transfer): Promise<Answer> {
  let furthest = transfer.partial?.bytes ?? 0;
  for (let failures = 1; ; failures++) {
    try {
      return await tryOnce(transfer);
    } catch (error) {
      const bytes = transfer.partial?.bytes ?? 0;
      if (bytes > furthest) failures = 1;
      furthest = Math.max(furthest, bytes);
      const seconds = secondsBeforeRetry(error, failures);
      if (seconds === undefined || failures >= MOST_TRIES) throw error;
      await wait(seconds, transfer);
    }
  }
}

/** Fetches one file through the environment's proxy. It is at its path only once it is whole. Call it `whileDownloading`. */
export async function fetchFile(download: Download): Promise<Answer> {
  const { url, path, file, of, remedy, expected } = download;
  await checkCacheWritable(path);
  const transfer: Transfer = { ...download, partial: await findPartial(path, expected?.sha256) };
  try {
    const proxy = getProxyForUrl(url);
    if (proxy) transfer.dispatcher = new ProxyAgent(proxy);
    return await tryUntilDone(transfer);
  } catch (error) {
    if (error instanceof WrongContent || !transfer.partial?.version) await forgetPartial(transfer);
    if (error instanceof InputError || error instanceof ResourceError) throw error;
    const { message, cause } = error as Error;
    const reason = cause instanceof Error ? cause.message : message;
    throw new ResourceError(`Could not download ${file} of ${of}: ${reason}. ${remedy}`, { cause: error });
  } finally {
    await transfer.dispatcher?.destroy();
  }
}

/** Runs `work` once no other process is downloading into `folder`. By then that one may have left nothing to do. */
export async function whileDownloading<T>(folder: string, work: () => Promise<T>): Promise<T> {
  await checkCacheWritable(join(cacheFolder(), "lock"));
  await mkdir(cacheFolder(), { recursive: true });
  return withLock({ folder: cacheFolder(), name: folder }, work);
}
