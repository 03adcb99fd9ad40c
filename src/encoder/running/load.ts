// Loads a model in as little time and memory as can be. Matrices are packed as they are read. Most of a large file is a
// table of words, of which posts use a small part, so on the CPU a table's rows are read when a post first needs them.
import { InputError } from "../../base/errors.js";
import { pack } from "../../tensor/ops/index.js";
import { Pass } from "../../tensor/pass.js";
import type { Backend } from "../../tensor/program.js";
import { readRows, readTensor } from "../../tensor/safetensors.js";
import { sizeOf, type Weights, zeros } from "../../tensor/tensor.js";
import { architectureOf, tokenLimit } from "../architectures/index.js";
import { adapterNames } from "../weights/adapters.js";
import { type StoredEncoder, storedValue } from "../weights/stored.js";
import { layerOf } from "../weights/uses.js";
import { layersOf, type Network, TRIAL_BATCH } from "./layers.js";

/** Each has a buffer as large as the largest matrix. */
const MOST_READERS = 4;

export interface LoadOptions {
  backend: Backend;
  maxTokens: number;
  /** Weights that take the place of the stored ones, and adapters to go on top of them. */
  learning?: Weights;
}

/** Memory that was never written to takes no room, so the tables start as zeros. */
function rowReader({ tensors }: StoredEncoder, weights: Weights, lazy: readonly string[]): Network["fill"] {
  const filled = new Map(lazy.map((name) => [name, new Uint8Array(tensors[name].dims[0])]));
  return (table, rows) => {
    const stored = tensors[table];
    const marks = filled.get(table);
    const beyond = rows.find((row) => row >= stored.dims[0]);
    if (beyond !== undefined)
      throw new InputError(`${stored.file.path} has no row ${beyond} in ${table}. Use the files of one model.`);
    if (!marks) return;
    const missing = rows.filter((row) => !marks[row]);
    readRows(stored, missing, weights[table]);
    for (const row of missing) marks[row] = 1;
  };
}

/** The network needs `stored` to stay open. */
export async function loadNetwork(stored: StoredEncoder, options: LoadOptions): Promise<Network> {
  const { config, tensors, uses } = stored;
  const { backend, learning = {} } = options;
  const names = [...uses.keys()];
  const fixed = names.filter((name) => !(name in learning));
  const lazy = fixed.filter((name) => uses.get(name) === "table" && backend.sharesMemory);
  const matrices = fixed.filter((name) => uses.get(name) === "matrix");
  const weights = { ...learning, ...Object.fromEntries(lazy.map((name) => [name, zeros(...tensors[name].dims)])) };
  const maxTokens = Math.min(options.maxTokens, tokenLimit(config));
  const fill = rowReader(stored, weights, lazy);
  const network: Network = { config, maxTokens, weights, packed: {}, constants: new Map(), fill };

  const firstLearning = names.findIndex((name) => name in learning || adapterNames(layerOf(name))[0] in learning);
  const largest = Math.max(0, ...matrices.map((name) => sizeOf(tensors[name].dims)));
  const waiting = matrices.values();
  async function packMatrices(): Promise<void> {
    const spare = new Float32Array(largest);
    for (const name of waiting) {
      const pass = new Pass(backend);
      const passesGradients = firstLearning >= 0 && names.indexOf(name) > firstLearning;
      network.packed[layerOf(name)] = pack(await storedValue(pass, stored, name, spare), passesGradients);
      await pass.run();
    }
  }
  async function readOthers(): Promise<void> {
    for (const name of fixed)
      if (!(name in weights) && uses.get(name) !== "matrix") weights[name] = await readTensor(tensors[name]);
  }
  const readers = Array.from({ length: Math.min(MOST_READERS, backend.programsAtOnce) }, packMatrices);
  // Whatever fails, nothing may still be reading when the caller closes the files.
  const parts = [...readers, readOthers()];
  await Promise.allSettled(parts);
  await Promise.all(parts);

  const pass = new Pass(backend, new Set(Object.values(learning)));
  const layers = layersOf(network, pass, TRIAL_BATCH, { keepsConstants: true });
  architectureOf(config).forward(layers, { depth: config.num_hidden_layers, pooled: true });
  await pass.run();
  return network;
}
