import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../../base/errors.js";
import type { OnProgress } from "../../base/progress.js";
import { ARCHITECTURE_NAMES } from "../architectures/index.js";
import { isAdapted } from "../weights/adapters.js";
import { CONFIG, ONNX, SAFETENSORS, SHARD_INDEX, safetensorsFiles, TOKENIZER, weightsFile } from "./files.js";
import { cachedEncoderFolder } from "./names.js";
import { filesOffPin } from "./pinned.js";
import { PINS } from "./pins.js";

const HUB_NAME = /^\w[\w.-]*(\/\w[\w.-]*)?$/;

async function checkShards(folder: string, source: string): Promise<void> {
  const missing = (await safetensorsFiles(folder)).find((file) => !existsSync(join(folder, file)));
  if (missing) throw new InputError(`${source} lacks ${missing}, which its ${SHARD_INDEX} lists. Get a whole copy.`);
}

/** The folder that an encoder runs from. One on the hub is downloaded, and one in other forms converted, once. */
export async function locateEncoder(source: string, onProgress?: OnProgress): Promise<string> {
  if (isAdapted(source)) return (await import("./convert.js")).mergedCopy(source);
  const local = existsSync(source);
  if (!local && !HUB_NAME.test(source)) {
    throw new InputError(`There is no encoder at ${source}. Give a folder, or a name on the hub such as owner/model.`);
  }
  let folder = local ? resolve(source) : cachedEncoderFolder(source);
  const pin = local ? undefined : PINS.get(source);
  if (pin ? (await filesOffPin(pin, folder)).length === 0 : await weightsFile(folder)) return folder;
  if (!local) await (await import("./download.js")).downloadEncoder(source, folder, onProgress);
  await checkShards(folder, source);
  if (local && existsSync(join(folder, CONFIG))) folder = await (await import("./convert.js")).convertedCopy(folder);
  if (await weightsFile(folder)) return folder;
  throw new InputError(
    `${source} is not an encoder that can run here. It needs ${CONFIG}; ${TOKENIZER}, or BERT's vocab.txt, or ` +
      `vocab.json and merges.txt; and ${ONNX} or, for BERT and its kin, ${SAFETENSORS} or pytorch_model.bin.`,
  );
}

/** The same for an encoder that is to be fine-tuned. */
export async function locateTunable(source: string, onProgress?: OnProgress): Promise<string> {
  const folder = await locateEncoder(source, onProgress);
  if ((await weightsFile(folder)) === SAFETENSORS) return folder;
  throw new InputError(
    `${source} cannot be tuned: only ${ARCHITECTURE_NAMES} encoders with PyTorch's weights can. ` +
      "Give --encoder another, or use this one frozen, in lacrscore with --preset fast.",
  );
}

/** Fetches and checks a run's encoders, so that it does not fail hours later for want of one. */
export async function fetchEncoders(
  uses: readonly { encoder: string; tuning?: object }[],
  onProgress?: OnProgress,
): Promise<void> {
  for (const { encoder, tuning } of uses) await (tuning ? locateTunable : locateEncoder)(encoder, onProgress);
}
