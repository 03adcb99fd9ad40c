import { join } from "node:path";
import { cacheFolder } from "../../base/cache-folder.js";

export const DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2";

export function cachedEncoderFolder(name: string): string {
  return join(cacheFolder(), "encoders", name);
}
