// Keeps a pinned encoder's folder in the cache true to its pin.
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../base/cache-folder.js";
import { hasContent, hashOf } from "../../base/hash.js";
import { fileStamp } from "./files.js";
import type { Pin } from "./pins.js";

/** The pin's files that `folder` lacks, or holds with other content. They are read again only when one has changed. */
export async function filesOffPin(pin: Pin, folder: string): Promise<string[]> {
  const stamps = Object.keys(pin.files).map((file) => fileStamp(join(folder, file)));
  const mark = join(cacheFolder(), "checked", hashOf([pin, folder, stamps]));
  if (existsSync(mark)) return [];
  const wrong: string[] = [];
  for (const [file, content] of Object.entries(pin.files)) {
    if (!(await hasContent(join(folder, file), content))) wrong.push(file);
  }
  if (wrong.length > 0) return wrong;
  // A read-only cache still serves, and is checked each time.
  await mkdir(dirname(mark), { recursive: true })
    .then(() => writeFile(mark, ""))
    .catch(() => {});
  return [];
}
