import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { CONFIG, ONNX, ONNX_DATA, SAFETENSORS, TOKENIZER_FILES, weightsFile } from "./files.js";

/** A file's SHA-256, in hex. */
export async function fileDigest(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 20 })) hash.update(chunk);
  return hash.digest("hex");
}

/** The same for the same encoder, wherever its folder lies. */
export async function encoderDigest(folder: string): Promise<string> {
  const weights = await weightsFile(folder);
  const files = [CONFIG, ...TOKENIZER_FILES, ...(weights === ONNX ? [ONNX, ONNX_DATA] : [SAFETENSORS])];
  const paths = files.map((file) => join(folder, file));
  return (await Promise.all(paths.filter(existsSync).map(fileDigest))).join();
}
