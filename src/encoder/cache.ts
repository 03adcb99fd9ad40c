import { join, resolve } from "node:path";
import envPaths from "env-paths";
import { InputError } from "../engine/errors.js";
import { checkWritable } from "../posts/output/write.js";

export const DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2";

export function cacheFolder(): string {
  return resolve(process.env.STANCEGRAPH_CACHE || envPaths("stancegraph", { suffix: "" }).cache);
}

export function cachedEncoderFolder(name: string): string {
  return join(cacheFolder(), "encoders", name);
}

/** For a file that is about to go into the cache. */
export async function checkCacheWritable(path: string): Promise<void> {
  await checkWritable(path).catch((cause) => {
    throw new InputError(`${path} cannot be written. Set STANCEGRAPH_CACHE to a folder that can.`, { cause });
  });
}
