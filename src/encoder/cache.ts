import { join, resolve } from "node:path";
import envPaths from "env-paths";

export const DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2";

export function cacheFolder(): string {
  return resolve(process.env.STANCEGRAPH_CACHE || envPaths("stancegraph", { suffix: "" }).cache);
}

export function cachedEncoderFolder(name: string): string {
  return join(cacheFolder(), "encoders", name);
}
