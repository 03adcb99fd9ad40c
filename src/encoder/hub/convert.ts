// Brings an older model's files to the forms that run here.

import { hash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../base/atomic.js";
import { cacheFolder, checkCacheWritable } from "../../base/cache-folder.js";
import { writeSafetensors } from "../../tensor/safetensors.js";
import { exportEncoder } from "../weights/write.js";
import { encoderDigest } from "./digest.js";
import {
  CONFIG,
  fileStamp,
  hasOwnGraphs,
  ONNX,
  ONNX_DATA,
  readJson,
  SAFETENSORS,
  safetensorsFiles,
  TOKENIZER,
  TOKENIZER_CONFIG,
  weightsFile,
} from "./files.js";
import { readPytorch } from "./pytorch.js";
import { MERGES, tokenizerFrom, VOCABULARY_FILES, WORD_PIECES } from "./vocabulary.js";

export const PYTORCH = "pytorch_model.bin";
const SOURCES = [CONFIG, TOKENIZER, TOKENIZER_CONFIG, ...VOCABULARY_FILES, PYTORCH, ONNX, ONNX_DATA];
const TYPES_BY_CLASS = { Bert: "bert", Roberta: "roberta", XLMRoberta: "xlm-roberta", Bart: "bart" };

type Config = Record<string, unknown>;

/** Before 2020 a config did not name its type. Its class tells, or else its vocabulary if it has BERT's settings. */
function guessType(config: Config, folder: string): string | undefined {
  const [name] = [config.architectures ?? []].flat();
  if (name)
    return Object.entries(TYPES_BY_CLASS).find(([start]) => new RegExp(`^${start}(Model|For)`).test(`${name}`))?.[1];
  if (config.type_vocab_size === undefined || config.embedding_size !== undefined) return undefined;
  if (existsSync(join(folder, MERGES))) return "roberta";
  return existsSync(join(folder, WORD_PIECES)) ? "bert" : undefined;
}

async function copy(file: string, from: string, to: string): Promise<boolean> {
  const found = existsSync(join(from, file));
  if (found && from !== to) await writeAtomically(join(to, file), createReadStream(join(from, file)));
  return found;
}

/** Gives `to` a config that names its type, and tokenizer.json. False where there is nothing to make that from. */
export async function convertSettings(from: string, to: string): Promise<boolean> {
  const given = { ...(await readJson<Config>(from, CONFIG)) };
  const config = { ...given, model_type: given.model_type ?? guessType(given, from) };
  if (!(await copy(TOKENIZER, from, to))) {
    const tokenizer = await tokenizerFrom(from, config);
    if (!tokenizer) return false;
    await writeAtomically(join(to, TOKENIZER), JSON.stringify(tokenizer));
  }
  await copy(TOKENIZER_CONFIG, from, to);
  if (from !== to || !given.model_type) await writeAtomically(join(to, CONFIG), JSON.stringify(config, null, 2));
  return true;
}

export async function convertWeights(from: string, to: string): Promise<void> {
  await writeSafetensors(join(to, SAFETENSORS), { weights: await readPytorch(join(from, PYTORCH)), metadata: {} });
}

/** A copy in the cache of the user's folder, converted as far as can be. It is made again when a file there changes. */
export async function convertedCopy(from: string): Promise<string> {
  const weights = await safetensorsFiles(from);
  const stamps = [...SOURCES, ...weights].map((file) => fileStamp(join(from, file)));
  const to = join(cacheFolder(), "converted", hash("sha256", JSON.stringify([from, stamps])).slice(0, 24));
  if (await weightsFile(to)) return to;
  await checkCacheWritable(join(to, CONFIG));
  if (!(await convertSettings(from, to))) return to;
  // The weights come last, so a folder that has them is complete.
  const ours = await hasOwnGraphs(to);
  if (ours && weights.length > 0) for (const file of weights) await copy(file, from, to);
  else if (ours && existsSync(join(from, PYTORCH))) await convertWeights(from, to);
  else for (const file of [ONNX_DATA, ONNX]) await copy(file, from, to);
  return to;
}

/** A whole copy in the cache of a model's adapted encoder, for a run that starts from it. */
export async function mergedCopy(from: string): Promise<string> {
  const to = join(cacheFolder(), "converted", hash("sha256", await encoderDigest(from)).slice(0, 24));
  if (await weightsFile(to)) return to;
  await checkCacheWritable(join(to, CONFIG));
  await exportEncoder(from, to);
  return to;
}
