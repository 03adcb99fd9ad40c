// An encoder's weights as they lie in its files: found, checked, and not yet read.
import { join } from "node:path";
import { InputError } from "../../base/errors.js";
import { listed } from "../../base/wording.js";
import { matmul, widen } from "../../tensor/ops/index.js";
import type { Pass, Value } from "../../tensor/pass.js";
import {
  type OpenSafetensors,
  openSafetensors,
  readBytes,
  readTensor,
  type StoredTensor,
} from "../../tensor/safetensors.js";
import { bytesOf, sizeOf } from "../../tensor/tensor.js";
import { CLASSIFIER, type Config, type RawConfig } from "../architectures/architecture.js";
import { architectureOf } from "../architectures/index.js";
import { CONFIG, readJson, safetensorsPaths } from "../hub/files.js";
import { HEAD } from "../types.js";
import { ADAPTERS, adapterNames, baseOf, isAdapted } from "./adapters.js";
import { namingOf, standardName } from "./names.js";
import { layerOf, MissingWeight, type Use, usesOf } from "./uses.js";

type Tensors = Record<string, StoredTensor>;

export interface StoredEncoder {
  /** The folder of its config and its tokenizer. */
  base: string;
  config: Config;
  /** Under our names for them, with any adapters. */
  tensors: Tensors;
  /** Of the encoder's weights and then its classifier's, in the order of the forward pass. */
  uses: Map<string, Use>;
  close(): void;
}

export async function readConfig(folder: string): Promise<Config> {
  const raw = await readJson<RawConfig>(await baseOf(folder), CONFIG);
  return architectureOf(raw).configOf(raw);
}

function refuse(folder: string, fault: string): never {
  throw new InputError(`${folder} ${fault}. Use the files of one model.`);
}

function underOurNames(folder: string, config: Config, files: readonly OpenSafetensors[]): Tensors {
  const tensors: Tensors = {};
  const sources: Record<string, string> = {};
  for (const [published, tensor] of files.flatMap((file) => Object.entries(file.tensors))) {
    const name = standardName(config, published);
    if (name === undefined) continue;
    if (name in tensors && !namingOf(config).tied?.[name])
      refuse(folder, `has both ${sources[name]} and ${published}, which stand for the same weight`);
    tensors[name] = tensor;
    sources[name] = published;
  }
  return tensors;
}

function checkedUses(folder: string, config: Config, tensors: Tensors): Map<string, Use> {
  try {
    return usesOf(config, tensors, `${CLASSIFIER.output}.weight` in tensors);
  } catch (error) {
    if (error instanceof MissingWeight) refuse(folder, `lacks ${error.message}, which ${CONFIG} calls for`);
    if (error instanceof RangeError) refuse(folder, `does not match its ${CONFIG}: ${error.message}`);
    throw error;
  }
}

/** A weight that nothing uses means that the model is another than we take it for. A pooler alone is no classifier. */
function checkLeftOvers(folder: string, tensors: Tensors, uses: Map<string, Use>): void {
  const adapters = new Set([...uses.keys()].flatMap((name) => adapterNames(layerOf(name))));
  const left = Object.keys(tensors).filter((name) => !uses.has(name) && !adapters.has(name) && !name.startsWith(HEAD));
  if (left.length > 0) refuse(folder, `has weights that its ${CONFIG} gives no use: ${listed(left.slice(0, 3))}`);
}

/** The files stay open until `close`, so a folder that is replaced meanwhile does no harm. */
export async function openStored(folder: string): Promise<StoredEncoder> {
  const base = await baseOf(folder);
  const config = await readConfig(base);
  const files: OpenSafetensors[] = [];
  const close = (): void => {
    for (const file of files.splice(0)) file.close();
  };
  try {
    for (const path of await safetensorsPaths(base)) files.push(openSafetensors(path));
    const tensors = underOurNames(folder, config, files);
    if (isAdapted(folder)) {
      const adapters = openSafetensors(join(folder, ADAPTERS));
      files.push(adapters);
      // The base's own classifier does not suit the adapted encoder.
      for (const name of Object.keys(tensors)) if (name.startsWith(HEAD)) delete tensors[name];
      Object.assign(tensors, adapters.tensors);
      config.id2label = { ...JSON.parse(adapters.metadata.labels ?? "[]") };
    }
    const uses = checkedUses(folder, config, tensors);
    checkLeftOvers(folder, tensors, uses);
    return { base, config, tensors, uses, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** Brings a weight into a pass, with its adapter added in. `spare` has room for its numbers, and holds them until the pass has run. */
export async function storedValue(
  pass: Pass,
  { tensors }: StoredEncoder,
  name: string,
  spare: Float32Array,
): Promise<Value> {
  const stored = tensors[name];
  const { dtype, dims } = stored;
  const size = sizeOf(dims);
  let value: Value;
  if (dtype === "F16" || dtype === "BF16") {
    const data = new Int32Array(spare.buffer, spare.byteOffset, Math.ceil(size / 2));
    await readBytes(stored, bytesOf(data).subarray(0, 2 * size));
    value = widen(pass.input({ data, dims: [data.length] }), dims, dtype);
  } else {
    value = pass.input(await readTensor(stored, spare.subarray(0, size)));
  }
  const [down, up] = adapterNames(layerOf(name)).map((part) => tensors[part]);
  if (!down || !up) return value;
  return matmul(pass.input(await readTensor(up)), pass.input(await readTensor(down)), value);
}
