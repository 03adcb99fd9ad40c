import type { Random } from "../base/random.js";

/** Numbers in row-major order, with their shape. */
export interface Tensor<Data = Float32Array> {
  data: Data;
  dims: readonly number[];
}

export type Weights = Record<string, Tensor>;

export function sizeOf(dims: readonly number[]): number {
  return dims.reduce((size, dim) => size * dim, 1);
}

export function zeros(...dims: number[]): Tensor {
  return { data: new Float32Array(sizeOf(dims)), dims };
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

/** A view of one entry along the first axis. */
export function rowOf({ data, dims }: Tensor, row: number): Float32Array {
  const width = data.length / dims[0];
  return data.subarray(row * width, (row + 1) * width);
}

/** Rows of one width as a matrix. */
export function stack(rows: readonly Float32Array[], width: number): Tensor {
  const matrix = zeros(rows.length, width);
  for (const [at, row] of rows.entries()) matrix.data.set(row, at * width);
  return matrix;
}

/** A copy of the chosen entries along the first axis. */
export function takeRows(table: Tensor, rows: readonly number[]): Tensor {
  const taken = zeros(rows.length, ...table.dims.slice(1));
  for (const [at, row] of rows.entries()) rowOf(taken, at).set(rowOf(table, row));
  return taken;
}

export function addInto(sum: Float32Array, term: Float32Array, factor = 1): void {
  for (let i = 0; i < sum.length; i++) sum[i] += term[i] * factor;
}

/** With as many of `b`, from `start` on. In four sums, so that each addition need not wait for the last. */
export function dot(a: Float32Array, b: Float32Array, start = 0): number {
  let first = 0,
    second = 0,
    third = 0,
    fourth = 0,
    i = 0;
  for (; i + 4 <= a.length; i += 4) {
    first += a[i] * b[start + i];
    second += a[i + 1] * b[start + i + 1];
    third += a[i + 2] * b[start + i + 2];
    fourth += a[i + 3] * b[start + i + 3];
  }
  for (; i < a.length; i++) first += a[i] * b[start + i];
  return first + second + third + fourth;
}

/** The length of the difference, as a share of the expected numbers' length. */
export function relativeError(found: Float32Array, expected: Float32Array): number {
  if (found.length !== expected.length) return Infinity;
  const gap = found.map((value, at) => value - expected[at]);
  return Math.sqrt(dot(gap, gap) / Math.max(dot(expected, expected), 1e-12));
}

/** The linear layer under `name`, on one vector and with no back end. */
export function applyDense(x: Float32Array, weights: Weights, name: string): Float32Array {
  const weight = weights[`${name}.weight`];
  return weights[`${name}.bias`].data.map((bias, output) => bias + dot(x, weight.data, output * x.length));
}

export function meanOf(rows: readonly Float32Array[]): Float32Array {
  const mean = new Float32Array(rows[0].length);
  for (const row of rows) addInto(mean, row, 1 / rows.length);
  return mean;
}

/** Puts `prefix` before every name, so that several sets of weights can share a file. */
export function withPrefix(prefix: string, weights: Weights): Weights {
  return Object.fromEntries(Object.entries(weights).map(([name, tensor]) => [prefix + name, tensor]));
}

/** The weights whose names begin with `prefix`, without it. */
export function underPrefix(prefix: string, weights: Weights): Weights {
  const entries = Object.entries(weights).filter(([name]) => name.startsWith(prefix));
  return Object.fromEntries(entries.map(([name, tensor]) => [name.slice(prefix.length), tensor]));
}

/** Uniform numbers around zero, with the given standard deviation. */
export function randomTensor(dims: number[], deviation: number, random: Random): Tensor {
  const { data } = zeros(...dims);
  for (let i = 0; i < data.length; i++) data[i] = (2 * random() - 1) * Math.sqrt(3) * deviation;
  return { data, dims };
}
