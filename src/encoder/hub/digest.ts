import { existsSync } from "node:fs";
import { join } from "node:path";
import { rememberedDigest } from "../../base/remembered-digest.js";
import { CONFIG, ONNX, ONNX_DATA, safetensorsFiles, TOKENIZER_FILES, weightsFile } from "./files.js";

/** The same for the same encoder, wherever its folder lies. */
export async function encoderDigest(folder: string): Promise<string> {
  const weights = await weightsFile(folder);
  const files = [
    CONFIG,
    ...TOKENIZER_FILES,
    ...(weights === ONNX ? [ONNX, ONNX_DATA] : await safetensorsFiles(folder)),
  ];
  const paths = files.map((file) => join(folder, file));
  return (await Promise.all(paths.filter(existsSync).map(rememberedDigest))).join();
}
