import { resolve } from "node:path";
import envPaths from "env-paths";
import { InputError } from "./errors.js";
import { checkWritable } from "./writable.js";

export function cacheFolder(): string {
  return resolve(process.env.STANCEGRAPH_CACHE || envPaths("stancegraph", { suffix: "" }).cache);
}

/** For a file that is about to go into the cache. */
export async function checkCacheWritable(path: string): Promise<void> {
  await checkWritable(path).catch((cause) => {
    throw new InputError(`${path} cannot be written. Set STANCEGRAPH_CACHE to a folder that can.`, { cause });
  });
}
