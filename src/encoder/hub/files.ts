import { existsSync, statSync } from "node:fs";
import { copyFile, mkdir, readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { InputError } from "../../base/errors.js";
import { isSupported } from "../architectures/index.js";

export const CONFIG = "config.json";
export const TOKENIZER = "tokenizer.json";
export const TOKENIZER_CONFIG = "tokenizer_config.json";
export const SAFETENSORS = "model.safetensors";
export const SHARD_INDEX = "model.safetensors.index.json";
export const ONNX = "onnx/model.onnx";
export const ONNX_DATA = "onnx/model.onnx_data";
export const TOKENIZER_FILES = [TOKENIZER, TOKENIZER_CONFIG];
const SHARD_NAME = /^\w[\w.-]*\.safetensors$/;

export interface JsonFile {
  path: string;
  text: string;
}

function unreadable(path: string, cause: Error): never {
  throw new InputError(`Cannot read ${path}: ${cause.message}. Replace it with a whole copy.`, { cause });
}

async function readJsonFile(folder: string, file: string): Promise<JsonFile> {
  const path = join(folder, file);
  return { path, text: await readFile(path, "utf8").catch((cause) => unreadable(path, cause)) };
}

export function parseJson<T>({ path, text }: JsonFile): T {
  try {
    return JSON.parse(text);
  } catch (cause) {
    return unreadable(path, cause as Error);
  }
}

export async function readJson<T>(folder: string, file: string): Promise<T> {
  return parseJson(await readJsonFile(folder, file));
}

/** Changes whenever the file does. */
export function fileStamp(path: string): number[] | undefined {
  const found = statSync(path, { throwIfNoEntry: false });
  return found && [found.ino, found.size, found.mtimeMs, found.ctimeMs];
}

/** tokenizer.json and, if there is one, its config. */
export async function readTokenizerFiles(folder: string): Promise<JsonFile[]> {
  const files = existsSync(join(folder, TOKENIZER_CONFIG)) ? TOKENIZER_FILES : [TOKENIZER];
  return Promise.all(files.map((file) => readJsonFile(folder, file)));
}

/** Whether our own kernels compute this architecture. The others run from their ONNX file. */
export async function hasOwnGraphs(folder: string): Promise<boolean> {
  return isSupported(await readJson(folder, CONFIG));
}

/** The safetensors that hold the weights: the one file, or else every shard that the index lists, or else none. */
export async function safetensorsPaths(folder: string): Promise<string[]> {
  if (existsSync(join(folder, SAFETENSORS))) return [join(folder, SAFETENSORS)];
  if (!existsSync(join(folder, SHARD_INDEX))) return [];
  const index = await readJson<{ weight_map?: Record<string, unknown> } | null>(folder, SHARD_INDEX);
  const shards = [...new Set(Object.values(index?.weight_map ?? {}))].sort();
  // The names come from outside, and a download writes to them.
  if (shards.length === 0 || !shards.every((name) => typeof name === "string" && SHARD_NAME.test(name)))
    unreadable(join(folder, SHARD_INDEX), new Error("its weight_map must list safetensors files of the same folder"));
  return shards.map((name) => join(folder, name as string));
}

/** The files to copy for those weights. The index comes first, so that the last shard completes the copy. */
export async function safetensorsFiles(folder: string): Promise<string[]> {
  const files = (await safetensorsPaths(folder)).map((path) => basename(path));
  return files.includes(SAFETENSORS) || files.length === 0 ? files : [SHARD_INDEX, ...files];
}

/** The kind of file that the encoder in `folder` runs from, if it is whole. Shards count as `SAFETENSORS`. */
export async function weightsFile(folder: string): Promise<typeof SAFETENSORS | typeof ONNX | undefined> {
  const has = (file: string): boolean => existsSync(join(folder, file));
  if (!has(CONFIG) || !has(TOKENIZER)) return undefined;
  const files = await safetensorsFiles(folder);
  if (files.length > 0 && files.every(has) && (await hasOwnGraphs(folder))) return SAFETENSORS;
  return has(ONNX) ? ONNX : undefined;
}

/** All that the encoder runs from. Some may not exist. */
export async function encoderFiles(folder: string): Promise<string[]> {
  const weights = (await weightsFile(folder)) === ONNX ? [ONNX, ONNX_DATA] : await safetensorsFiles(folder);
  return [CONFIG, ...TOKENIZER_FILES, ...weights];
}

/** Copies those of `files` that exist. Default: the whole encoder. */
export async function copyEncoder(from: string, to: string, files?: readonly string[]): Promise<void> {
  files ??= await encoderFiles(from);
  for (const file of files.filter((name) => existsSync(join(from, name)))) {
    await mkdir(dirname(join(to, file)), { recursive: true });
    await copyFile(join(from, file), join(to, file));
  }
}
