import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";

/** 96 bits of the SHA-256 of a value's JSON. */
export function hashOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);
}

/** A file's SHA-256, in hex. */
export async function fileDigest(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest("hex");
}

export interface Content {
  bytes: number;
  sha256: string;
}

/** Whether the file is there with this content. */
export async function hasContent(path: string, { sha256 }: Content): Promise<boolean> {
  return (await fileDigest(path).catch(() => undefined)) === sha256;
}
