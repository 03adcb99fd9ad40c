import { InputError } from "../base/errors.js";
import { type OpenSafetensors, openSafetensors, readTensors } from "../tensor/safetensors.js";
import type { Weights } from "../tensor/tensor.js";
import { CLASSIFIER, type Config, type RawConfig, type Steps } from "./architectures/architecture.js";
import { DISTANCES, DISTANCES_NORM } from "./architectures/deberta.js";
import { architectureOf } from "./architectures/index.js";
import { CONFIG, readJson, safetensorsPaths } from "./hub/files.js";

/** A model that our own graphs compute. It is plain data, so that it can pass to a worker. */
export interface Transformer {
  config: Config;
  weights: Weights;
  /** In place of the linear layers' matrices among `weights`, once it is `quantised`. */
  packed?: { instructionSet: string; matrices: Record<string, Uint8Array> };
}

const partsOf = (...layers: string[]): string[] => layers.flatMap((layer) => [`${layer}.weight`, `${layer}.bias`]);

/** The names of the weights that the model's steps use, in their order. */
export function weightNames(config: Config): string[] {
  const names = new Set<string>();
  const use = (used: string[]): void => {
    for (const name of used) names.add(name);
  };
  const steps: Steps<void> = {
    rows: (table) => use([table]),
    embed: (_, norm) => use(partsOf(norm)),
    pick: () => {},
    rotate: () => {},
    attend: (_queries, _x, { query, key, value, relative }) =>
      use([...(relative ? [DISTANCES, ...partsOf(DISTANCES_NORM)] : []), ...partsOf(query, key, value)]),
    expand: (_, dense) => use(partsOf(dense)),
    merge: (_x, _residual, dense, norm) => use(partsOf(dense, norm)),
  };
  architectureOf(config).forward(steps, config, { layers: config.num_hidden_layers, pooled: true });
  return [...names];
}

export async function readConfig(folder: string): Promise<Config> {
  const raw = await readJson<RawConfig>(folder, CONFIG);
  return architectureOf(raw).configOf(raw);
}

/** The tensors of all these files, as if they were one. */
function openShards(paths: readonly string[]): Omit<OpenSafetensors, "metadata"> {
  const shards: OpenSafetensors[] = [];
  const close = (): void => {
    for (const shard of shards) shard.close();
  };
  try {
    for (const path of paths) shards.push(openSafetensors(path));
  } catch (error) {
    close();
    throw error;
  }
  return { tensors: Object.assign({}, ...shards.map(({ tensors }) => tensors)), close };
}

/** The weights that the model uses, under our names for them, not yet read. */
export async function openWeights(folder: string): Promise<Omit<OpenSafetensors, "metadata"> & { config: Config }> {
  const config = await readConfig(folder);
  const { standardName } = architectureOf(config);
  const needed = weightNames(config);
  const { tensors, close } = openShards(await safetensorsPaths(folder));
  const found = new Map(Object.entries(tensors).map(([name, tensor]) => [standardName(name), tensor]));
  const missing = needed.find((name) => !found.has(name));
  if (missing) {
    close();
    throw new InputError(`${folder} lacks ${missing}, which ${CONFIG} calls for. Use the files of one model.`);
  }
  const kept = new Set([...needed, ...partsOf(CLASSIFIER.dense, CLASSIFIER.output)]);
  return { config, tensors: Object.fromEntries([...found].filter(([name]) => kept.has(name))), close };
}

export async function loadTransformer(folder: string): Promise<Transformer> {
  const { config, tensors, close } = await openWeights(folder);
  return { config, weights: await readTensors(tensors).finally(close) };
}

export function tokenLimit(config: Config): number {
  return architectureOf(config).tokenLimit(config);
}
