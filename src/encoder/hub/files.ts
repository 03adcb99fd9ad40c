import { existsSync } from "node:fs";
import { copyFile, mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { InputError } from "../../base/errors.js";
import { isSupported } from "../architectures/index.js";

export const CONFIG = "config.json";
export const TOKENIZER = "tokenizer.json";
export const TOKENIZER_CONFIG = "tokenizer_config.json";
export const SAFETENSORS = "model.safetensors";
export const ONNX = "onnx/model.onnx";
export const ONNX_DATA = "onnx/model.onnx_data";
export const TOKENIZER_FILES = [TOKENIZER, TOKENIZER_CONFIG];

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

/** tokenizer.json and, if there is one, its config. */
export async function readTokenizerFiles(folder: string): Promise<JsonFile[]> {
  const files = existsSync(join(folder, TOKENIZER_CONFIG)) ? TOKENIZER_FILES : [TOKENIZER];
  return Promise.all(files.map((file) => readJsonFile(folder, file)));
}

/** Whether our own graphs compute this architecture. The others run from their ONNX file. */
export async function hasOwnGraphs(folder: string): Promise<boolean> {
  return isSupported(await readJson(folder, CONFIG));
}

/** The file that the encoder in `folder` runs from, if it has one. */
export async function weightsFile(folder: string): Promise<typeof SAFETENSORS | typeof ONNX | undefined> {
  const has = (file: string): boolean => existsSync(join(folder, file));
  if (!has(CONFIG) || !has(TOKENIZER)) return undefined;
  if (has(SAFETENSORS) && (await hasOwnGraphs(folder))) return SAFETENSORS;
  return has(ONNX) ? ONNX : undefined;
}

/** Copies those of `files` that exist. Default: the whole encoder. */
export async function copyEncoder(
  from: string,
  to: string,
  files = [CONFIG, ...TOKENIZER_FILES, SAFETENSORS, ONNX, ONNX_DATA],
): Promise<void> {
  for (const file of files.filter((name) => existsSync(join(from, name)))) {
    await mkdir(dirname(join(to, file)), { recursive: true });
    await copyFile(join(from, file), join(to, file));
  }
}
