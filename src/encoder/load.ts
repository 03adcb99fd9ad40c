// Loads a model for encoding, in as little time and memory as can be. Most of a large file is a table of words, of which
// posts use a small part, so a table's rows are read when a post first needs them.
import { InputError } from "../base/errors.js";
import { readRow, readTensor, type StoredTensor } from "../tensor/safetensors.js";
import { rowOf, sizeOf, type Tensor, takeRows } from "../tensor/tensor.js";
import { architectureOf } from "./architectures/index.js";
import { isMatrix, quantised } from "./quantise.js";
import { openWeights, type Transformer } from "./transformer.js";
import type { Precision } from "./types.js";

/** Memory that was never written to takes no room. Threads share both it and the marks of the rows that are there. */
interface LazyTable extends Tensor {
  stored: StoredTensor;
  filled: Uint8Array;
}

function sharedTensor({ dims }: StoredTensor): Tensor {
  return { data: new Float32Array(new SharedArrayBuffer(4 * sizeOf(dims))), dims };
}

/** `takeRows` for an embedding table. */
export function embeddingsOf(table: Tensor | LazyTable, rows: readonly number[], into?: Tensor): Tensor {
  if ("stored" in table) {
    for (const row of rows) {
      if (row >= table.filled.length)
        throw new InputError(`${table.stored.file.path} has no row for token ${row}. Use the files of one model.`);
      if (Atomics.load(table.filled, row)) continue;
      readRow(table.stored, row, rowOf(table, row));
      Atomics.store(table.filled, row, 1);
    }
  }
  return takeRows(table, rows, into);
}

/** Threads share its weights. Its file stays open until `close`. */
export async function loadForEncoding(folder: string, precision: Precision): Promise<[Transformer, close: () => void]> {
  const { config, tensors, close } = await openWeights(folder);
  try {
    const tables = architectureOf(config).embeddingRows(config, []);
    const weights: Record<string, Tensor | LazyTable> = {};
    for (const [name, stored] of Object.entries(tensors)) {
      weights[name] = sharedTensor(stored);
      if (name in tables)
        weights[name] = { ...weights[name], stored, filled: new Uint8Array(new SharedArrayBuffer(stored.dims[0])) };
      else if (precision === "float32" || !isMatrix(name, tensors)) await readTensor(stored, weights[name].data);
    }
    if (precision === "float32") return [{ config, weights }, close];
    let spare = new Float32Array();
    const matrixOf = (name: string): Promise<Tensor> => {
      const size = sizeOf(tensors[name].dims);
      if (spare.length < size) spare = new Float32Array(size);
      return readTensor(tensors[name], spare.subarray(0, size));
    };
    return [await quantised({ config, weights }, matrixOf), close];
  } catch (error) {
    close();
    throw error;
  }
}
