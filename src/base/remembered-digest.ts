// Hashing an encoder's weights takes longer than labelling a post, so the cache folder remembers their digests.
import { readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomically } from "./atomic.js";
import { cacheFolder } from "./cache-folder.js";
import { fileDigest, hashOf } from "./hash.js";

const SMALLEST_REMEMBERED = 2 ** 20;
/** A file system's clock may be this coarse, so a younger file could change again and keep its times. */
const CLOCK_STEP_MS = 2000;

/** `fileDigest`, which reads a large file again only when its inode, size or times have changed. */
export async function rememberedDigest(path: string): Promise<string> {
  const { dev, ino, size, mtimeNs, ctimeNs, ctimeMs } = await stat(path, { bigint: true });
  if (size < SMALLEST_REMEMBERED || Date.now() - Number(ctimeMs) < CLOCK_STEP_MS) return fileDigest(path);
  const stamp = [dev, ino, size, mtimeNs, ctimeNs].join(" ");
  const note = join(cacheFolder(), "digests", hashOf(await realpath(path)));
  const [noted, remembered] = (await readFile(note, "utf8").catch(() => "")).split("\n");
  if (noted === stamp && /^[\da-f]{64}$/.test(remembered)) return remembered;
  const digest = await fileDigest(path);
  // A cache that cannot be written costs only time.
  await writeAtomically(note, `${stamp}\n${digest}\n`).catch(() => {});
  return digest;
}
