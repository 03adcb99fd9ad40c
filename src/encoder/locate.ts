import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../engine/errors.js";
import { cachedEncoderFolder } from "./cache.js";
import { CONFIG, ONNX, SAFETENSORS, TOKENIZER, weightsFile } from "./files.js";
import type { OnProgress } from "./types.js";

const HUB_NAME = /^\w[\w.-]*(\/\w[\w.-]*)?$/;

/** The folder that an encoder runs from. One on the hub is downloaded, and one in older formats converted, once. */
export async function locateEncoder(source: string, onProgress?: OnProgress): Promise<string> {
  const local = existsSync(source);
  if (!local && !HUB_NAME.test(source)) {
    throw new InputError(`There is no encoder at ${source}. Give a folder, or a name on the hub such as owner/model.`);
  }
  let folder = local ? resolve(source) : cachedEncoderFolder(source);
  if (await weightsFile(folder)) return folder;
  if (!local) await (await import("./download.js")).downloadEncoder(source, folder, onProgress);
  else if (existsSync(join(folder, CONFIG))) folder = await (await import("./convert.js")).convertedCopy(folder);
  if (await weightsFile(folder)) return folder;
  throw new InputError(
    `${source} is not an encoder that can run here. It needs ${CONFIG}; ${TOKENIZER}, or BERT's vocab.txt, or ` +
      `vocab.json and merges.txt; and ${ONNX} or, for BERT and its kin, ${SAFETENSORS} or pytorch_model.bin.`,
  );
}
