import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { fetchFile } from "../../base/download.js";
import { InputError } from "../../base/errors.js";
import type { OnProgress } from "../../base/progress.js";
import { convertSettings, convertWeights, PYTORCH } from "./convert.js";
import {
  CONFIG,
  hasOwnGraphs,
  ONNX,
  ONNX_DATA,
  SAFETENSORS,
  SHARD_INDEX,
  safetensorsPaths,
  TOKENIZER,
  TOKENIZER_CONFIG,
} from "./files.js";
import { VOCABULARY_FILES } from "./vocabulary.js";

const MISSING = 404;
const REFUSED = [401, 403];

/** Fetches one file, whole or not at all. False where the model has no such file. */
async function downloadFile(name: string, file: string, folder: string, onProgress?: OnProgress): Promise<boolean> {
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "");
  const status = await fetchFile({
    url: `${hub}/${name}/resolve/main/${file}`,
    path: join(folder, file),
    file,
    of: name,
    remedy: "Check the network, HTTPS_PROXY and HF_ENDPOINT, or give --encoder a folder.",
    token: process.env.HF_TOKEN,
    tolerated: [MISSING, ...REFUSED],
    onProgress,
  });
  if (!REFUSED.includes(status)) return status !== MISSING;
  throw new InputError(
    `The hub refused ${name} (HTTP ${status}). Check the name, set HF_TOKEN if the model is private, ` +
      "or give --encoder another model or a folder.",
  );
}

/** Fetches an encoder into `folder`. The weights come last, so a folder that has them is complete. */
export async function downloadEncoder(name: string, folder: string, onProgress?: OnProgress): Promise<void> {
  const get = (file: string): Promise<boolean> => downloadFile(name, file, folder, onProgress);
  if (!(await get(CONFIG)))
    throw new InputError(`${name} is not a folder, and the hub has no ${CONFIG} for it. Check the encoder's name.`);
  if (!(await get(TOKENIZER))) for (const file of VOCABULARY_FILES) await get(file);
  await get(TOKENIZER_CONFIG);
  if (!(await convertSettings(folder, folder))) return;
  if (await hasOwnGraphs(folder)) {
    if (await get(SAFETENSORS)) return;
    if (await get(SHARD_INDEX)) {
      for (const path of await safetensorsPaths(folder)) await get(basename(path));
      return;
    }
    // Older models, the papers' among them, have only these. Unlike an ONNX file, they can be tuned.
    if (await get(PYTORCH))
      return convertWeights(folder, folder).finally(() => rm(join(folder, PYTORCH), { force: true }));
  }
  await get(ONNX_DATA);
  await get(ONNX);
}
