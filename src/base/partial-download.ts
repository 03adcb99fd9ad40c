// The part of a download that has arrived. It waits beside the file's place, so that a later run can go on from it.
import { mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { unwritable } from "./atomic.js";

const SUFFIX = ".part";
/** A file's name has room for this much beside the download's own. */
const LONGEST_VERSION = 100;

export interface PartialDownload {
  path: string;
  /** Tells this content from any other of the same URL: a digest, an ETag or a date. Empty where nothing does. */
  version: string;
  bytes: number;
}

function prefixOf(target: string): string {
  return `.${basename(target).slice(0, 60)}.`;
}

export function newPartial(target: string, version: string): PartialDownload {
  if (version.length > LONGEST_VERSION) return newPartial(target, "");
  const name = prefixOf(target) + Buffer.from(version, "latin1").toString("base64url") + SUFFIX;
  return { path: join(dirname(target), name), version, bytes: 0 };
}

/** What an earlier run left of `target`, if it is known what that is a part of. All else that was left is removed. */
export async function findPartial(target: string, wanted?: string): Promise<PartialDownload | undefined> {
  const prefix = prefixOf(target);
  let found: PartialDownload | undefined;
  for (const name of await readdir(dirname(target)).catch(() => [])) {
    const code = name.startsWith(prefix) && name.endsWith(SUFFIX) ? name.slice(prefix.length, -SUFFIX.length) : ".";
    if (code.includes(".")) continue;
    const path = join(dirname(target), name);
    const version = Buffer.from(code, "base64url").toString("latin1");
    if (found || !version || version !== (wanted ?? version)) await rm(path, { force: true });
    else found = { path, version, bytes: (await stat(path)).size };
  }
  return found;
}

/** `partial.bytes` counts what is on the disk, even if the chunks fail. */
export async function extendPartial(partial: PartialDownload, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const fail = (error: unknown): Promise<never> => Promise.reject(unwritable(partial.path, error));
  await mkdir(dirname(partial.path), { recursive: true }).catch(fail);
  const file = await open(partial.path, partial.bytes > 0 ? "r+" : "w").catch(fail);
  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; ) {
        const { bytesWritten } = await file.write(chunk, at, chunk.length - at, partial.bytes).catch(fail);
        at += bytesWritten;
        partial.bytes += bytesWritten;
      }
    }
    await file.sync().catch(fail);
  } finally {
    await file.close();
  }
}

export function completePartial({ path }: PartialDownload, target: string): Promise<void> {
  return rename(path, target);
}

export async function discardPartial(partial: PartialDownload | undefined): Promise<void> {
  if (partial) await rm(partial.path, { force: true });
}
