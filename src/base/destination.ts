import { realpath } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";

/**
 * Where writing to a path would land: absolute, with links followed, and with `..` taken through folders that do not
 * exist yet. A check and the write that follows it must both go by this, or they may mean different files.
 */
export async function destinationOf(path: string): Promise<string> {
  const real = await realpath(path).catch(() => undefined);
  if (real !== undefined || dirname(path) === path) return real ?? resolve(path);
  const joined = join(await destinationOf(dirname(path)), basename(path));
  return realpath(joined).catch(() => joined);
}
