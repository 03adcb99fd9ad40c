import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { InputError } from "../engine/errors.js";
import { cachedEncoderFolder } from "./cache.js";
import { CONFIG, ONNX, SAFETENSORS, TOKENIZER, weightsFile } from "./files.js";
import type { OnProgress } from "./types.js";

const HUB_NAME = /^\w[\w.-]*(\/\w[\w.-]*)?$/;

/** The folder of an encoder that is given as a folder or by its name on the hub, downloaded if need be. */
export async function locateEncoder(source: string, onProgress?: OnProgress): Promise<string> {
  const local = existsSync(source);
  if (!local && !HUB_NAME.test(source)) {
    throw new InputError(`There is no encoder at ${source}. Give a folder, or a name on the hub such as owner/model.`);
  }
  const folder = local ? resolve(source) : cachedEncoderFolder(source);
  if (!local && !(await weightsFile(folder))) {
    const { downloadEncoder } = await import("./download.js");
    await downloadEncoder(source, folder, onProgress);
  }
  if (await weightsFile(folder)) return folder;
  throw new InputError(
    `${source} is not an encoder that can run here. It needs ${CONFIG}, ${TOKENIZER}, and either ${ONNX} or, ` +
      `for BERT, RoBERTa and XLM-R, ${SAFETENSORS}.`,
  );
}
