// The format is a header's length, the header as JSON, then raw little-endian numbers.
import { closeSync, fstatSync, openSync, read, readSync } from "node:fs";
import { promisify } from "node:util";
import { writeAtomically } from "../base/atomic.js";
import { InputError } from "../base/errors.js";
import { bytesOf, rowOf, sizeOf, type Tensor, type Weights } from "./tensor.js";

const LENGTH_BYTES = 8;
/** One read stops short of 2 GB. */
const MOST_READ = 2 ** 30;

interface Entry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

export interface Safetensors {
  weights: Weights;
  metadata: Record<string, string>;
}

function fromHalf(bits: number): number {
  const sign = bits >> 15 ? -1 : 1;
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  if (exponent === 31) return fraction ? Number.NaN : sign * Infinity;
  return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

let everyHalf: Float32Array | undefined;

/** By a table, as an encoder has hundreds of millions of them. */
function fromHalves(halves: Uint16Array): Float32Array {
  everyHalf ??= new Float32Array(2 ** 16).map((_, bits) => fromHalf(bits));
  const table = everyHalf;
  const numbers = new Float32Array(halves.length);
  for (let at = 0; at < halves.length; at++) numbers[at] = table[halves[at]];
  return numbers;
}

/** Each type's bytes a number, and its numbers as something that a Float32Array can be set from. */
export const TYPES: Record<string, [size: number, read: (bytes: ArrayBuffer) => ArrayLike<number>]> = {
  F64: [8, (bytes) => new Float64Array(bytes)],
  F32: [4, (bytes) => new Float32Array(bytes)],
  F16: [2, (bytes) => fromHalves(new Uint16Array(bytes))],
  BF16: [2, (bytes) => new Float32Array(new Uint32Array(new Uint16Array(bytes)).map((bits) => bits << 16).buffer)],
  I64: [8, (bytes) => Float32Array.from(new BigInt64Array(bytes), Number)],
  I32: [4, (bytes) => new Int32Array(bytes)],
  I16: [2, (bytes) => new Int16Array(bytes)],
  I8: [1, (bytes) => new Int8Array(bytes)],
  U8: [1, (bytes) => new Uint8Array(bytes)],
  BOOL: [1, (bytes) => new Uint8Array(bytes)],
};

/** A tensor's place in an open file. */
export interface StoredTensor {
  file: { path: string; descriptor: number; changed: number };
  dtype: string;
  dims: number[];
  start: number;
}

export interface OpenSafetensors {
  tensors: Record<string, StoredTensor>;
  metadata: Safetensors["metadata"];
  close(): void;
}

function damaged(path: string, cause: Error): InputError {
  return new InputError(`${path} is damaged: ${cause.message}. Replace it with a whole copy.`, { cause });
}

/** Reads the header, and checks that the file holds all that it lists. */
export function openSafetensors(path: string): OpenSafetensors {
  const descriptor = openSync(path, "r");
  const close = (): void => closeSync(descriptor);
  try {
    const { size, mtimeMs: changed } = fstatSync(descriptor);
    const bytesAt = (position: number, length: number): Buffer => {
      const bytes = Buffer.alloc(length);
      if (readSync(descriptor, bytes, 0, length, position) < length) throw new Error("it ends early");
      return bytes;
    };
    const headerBytes = Number(bytesAt(0, LENGTH_BYTES).readBigUInt64LE());
    if (headerBytes > size) throw new Error("it has no header, as with a Git LFS pointer");
    const { __metadata__: metadata = {}, ...entries } = JSON.parse(bytesAt(LENGTH_BYTES, headerBytes).toString());
    const file = { path, descriptor, changed };
    const dataStart = LENGTH_BYTES + headerBytes;
    const tensors = Object.entries<Entry>(entries).map(([name, { dtype, shape: dims, data_offsets: offsets }]) => {
      const [from, to] = offsets;
      if (!Object.hasOwn(TYPES, dtype)) throw new Error(`${name} is of type ${dtype}, which cannot be read`);
      if (!(from >= 0) || sizeOf(dims) * TYPES[dtype][0] !== to - from)
        throw new Error(`${name} does not fit its shape`);
      if (dataStart + to > size) throw new Error("it ends early");
      return [name, { file, dtype, dims, start: dataStart + from }];
    });
    return { tensors: Object.fromEntries(tensors), metadata, close };
  } catch (cause) {
    close();
    throw damaged(path, cause as Error);
  }
}

function checkUnchanged({ file }: StoredTensor): void {
  if (fstatSync(file.descriptor).mtimeMs !== file.changed)
    throw new InputError(`${file.path} was written over while it was in use. Load it again.`);
}

/** Where the bytes for the numbers of `into` go, and what turns them into those numbers once they are read. */
function landing({ dtype }: StoredTensor, into: Float32Array): [bytes: Uint8Array, finish: () => void] {
  if (dtype === "F32") return [bytesOf(into), () => {}];
  const [size, numbersIn] = TYPES[dtype];
  const bytes = new Uint8Array(into.length * size);
  return [bytes, () => into.set(numbersIn(bytes.buffer))];
}

/** As they are in the file. */
export async function readBytes(stored: StoredTensor, bytes: Uint8Array): Promise<void> {
  for (let at = 0; at < bytes.length; at += MOST_READ)
    await promisify(read)(stored.file.descriptor, bytes, at, Math.min(MOST_READ, bytes.length - at), stored.start + at);
  checkUnchanged(stored);
}

/** As float32. */
export async function readTensor(
  stored: StoredTensor,
  data: Float32Array = new Float32Array(sizeOf(stored.dims)),
): Promise<Tensor> {
  const [bytes, finish] = landing(stored, data);
  await readBytes(stored, bytes);
  finish();
  return { data, dims: stored.dims };
}

/** Into the same rows of `table`. */
export function readRows(stored: StoredTensor, rows: readonly number[], table: Tensor): void {
  for (const row of rows) {
    const [bytes, finish] = landing(stored, rowOf(table, row));
    readSync(stored.file.descriptor, bytes, 0, bytes.length, stored.start + row * bytes.length);
    finish();
  }
  if (rows.length > 0) checkUnchanged(stored);
}

async function readTensors(tensors: OpenSafetensors["tensors"]): Promise<Weights> {
  const weights: [string, Tensor][] = [];
  for (const [name, stored] of Object.entries(tensors)) weights.push([name, await readTensor(stored)]);
  return Object.fromEntries(weights);
}

/** Reads every tensor as float32. */
export async function readSafetensors(path: string): Promise<Safetensors> {
  const { tensors, metadata, close } = openSafetensors(path);
  return { weights: await readTensors(tensors).finally(close), metadata };
}

/** Numbers of any type in `TYPES`, as their bits. */
export interface TensorBits {
  dtype: string;
  data: Uint16Array | Uint32Array | BigUint64Array;
  dims: number[];
}

/** Writes the file whole or not at all. */
export async function writeSafetensors(
  path: string,
  {
    weights,
    metadata,
  }: { weights: Record<string, Tensor<Float32Array | Float64Array> | TensorBits>; metadata: Safetensors["metadata"] },
): Promise<void> {
  let end = 0;
  const entries = Object.entries(weights).map(([name, tensor]) => {
    const { data, dims } = tensor;
    const dtype = "dtype" in tensor ? tensor.dtype : `F${8 * data.BYTES_PER_ELEMENT}`;
    end += data.byteLength;
    return [name, { dtype, shape: dims, data_offsets: [end - data.byteLength, end] }];
  });
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  // Spaces align the numbers, for readers that map the file.
  const header = Buffer.concat([json, Buffer.alloc(-json.length & 7, " ")]);
  const prefix = bytesOf(BigUint64Array.of(BigInt(header.length)));
  const parts = [prefix, header, ...Object.values(weights).map(({ data }) => bytesOf(data))];
  await writeAtomically(path, parts);
}
