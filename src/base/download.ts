import { createHash } from "node:crypto";
import { getProxyForUrl } from "proxy-from-env";
import { fetch, ProxyAgent, type Response } from "undici";
import { writeAtomically } from "./atomic.js";
import { checkCacheWritable } from "./cache-folder.js";
import { InputError, ResourceError } from "./errors.js";
import type { OnProgress } from "./progress.js";

const NOT_THE_FILE = /^(version https:\/\/git-lfs|\s*<(!doctype|html))/i;
const MEGABYTE = 1e6;
const FEWEST_MEGABYTES_SHOWN = 5;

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
  expected?: { bytes: number; sha256: string };
  /** Statuses that the caller deals with. Any other but success is an error. */
  tolerated?: readonly number[];
  onProgress?: OnProgress;
}

async function* checkedBody(response: Response, { of, expected, onProgress }: Download): AsyncGenerator<Uint8Array> {
  const total = Number(response.headers.get("content-length")) / MEGABYTE;
  const hash = expected && createHash("sha256");
  let [bytes, start] = [0, ""];
  for await (const chunk of response.body ?? []) {
    if (start.length < 64) start += Buffer.from(chunk.subarray(0, 64)).toString("latin1");
    if (NOT_THE_FILE.test(start)) throw new Error("the server sent a Git LFS pointer or a web page in its place");
    bytes += chunk.length;
    if (expected && bytes > expected.bytes) throw new Error(`the server sent more than its ${expected.bytes} bytes`);
    hash?.update(chunk);
    if (total > FEWEST_MEGABYTES_SHOWN)
      onProgress?.({ task: `Downloading ${of}`, unit: "MB", done: bytes / MEGABYTE, total });
    yield chunk;
  }
  if (bytes === 0) throw new Error("the server sent an empty file");
  if (hash?.digest("hex") !== expected?.sha256) throw new Error("what the server sent has another SHA-256");
}

/** Fetches one file, whole or not at all, through the environment's proxy. Gives the HTTP status. */
export async function fetchFile(download: Download): Promise<number> {
  const { url, path, file, of, remedy, token, tolerated } = download;
  await checkCacheWritable(path);
  try {
    const proxy = getProxyForUrl(url);
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(url, { headers, dispatcher: proxy ? new ProxyAgent(proxy) : undefined });
    if (response.ok) await writeAtomically(path, checkedBody(response, download));
    else await response.body?.cancel();
    if (response.ok || tolerated?.includes(response.status)) return response.status;
    throw new Error(`HTTP ${response.status}`);
  } catch (error) {
    if (error instanceof InputError || error instanceof ResourceError) throw error;
    const { message, cause } = error as Error;
    const reason = cause instanceof Error ? cause.message : message;
    throw new ResourceError(`Could not download ${file} of ${of}: ${reason}. ${remedy}`, { cause: error });
  }
}
