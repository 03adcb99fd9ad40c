// The format is a header's length, the header as JSON, then raw little-endian numbers.
import { open } from "node:fs/promises";
import { InputError } from "../engine/errors.js";
import { writeAtomically } from "../posts/atomic.js";
import { bytesOf, sizeOf, type Tensor, type Weights } from "./tensor.js";

const LENGTH_BYTES = 8;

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
  const [sign, exponent, fraction] = [bits >> 15 ? -1 : 1, (bits >> 10) & 31, (bits & 1023) / 1024];
  if (exponent === 31) return fraction ? Number.NaN : sign * Infinity;
  return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

let everyHalf: Float32Array | undefined;

/** By a table, as an encoder has hundreds of millions of them. */
function fromHalves(halves: Uint16Array): Float32Array {
  everyHalf ??= new Float32Array(2 ** 16).map((_, bits) => fromHalf(bits));
  const [table, numbers] = [everyHalf, new Float32Array(halves.length)];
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

export type Memory = new (bytes: number) => ArrayBufferLike;

/** Reads every tensor as float32. Threads can share a `SharedArrayBuffer`, but no session takes one. */
export async function readSafetensors(path: string, memory: Memory = ArrayBuffer): Promise<Safetensors> {
  const file = await open(path);
  const { size } = await file.stat();
  const read = async (target: Uint8Array, position: number): Promise<void> => {
    const { bytesRead } = await file.read(target, 0, target.length, position);
    if (bytesRead < target.length) throw new Error("it ends early");
  };
  try {
    const prefix = Buffer.alloc(LENGTH_BYTES);
    await read(prefix, 0);
    if (prefix.readBigUInt64LE() > size) throw new Error("it has no header, as with a Git LFS pointer");
    const header = Buffer.alloc(Number(prefix.readBigUInt64LE()));
    await read(header, LENGTH_BYTES);
    const { __metadata__: metadata = {}, ...entries } = JSON.parse(header.toString());
    const tensors = Object.entries<Entry>(entries).map(async ([name, { dtype, shape, data_offsets: offsets }]) => {
      if (!Object.hasOwn(TYPES, dtype)) throw new Error(`${name} is of type ${dtype}, which cannot be read`);
      const [numberSize, numbersIn] = TYPES[dtype];
      const length = sizeOf(shape) * numberSize;
      if (length !== offsets[1] - offsets[0] || length > size) throw new Error(`${name} does not fit its shape`);
      const data = new Float32Array(new memory(sizeOf(shape) * 4));
      const other = dtype === "F32" ? undefined : new Uint8Array(length);
      await read(other ?? bytesOf(data), LENGTH_BYTES + header.length + offsets[0]);
      if (other) data.set(numbersIn(other.buffer));
      return [name, { data, dims: shape }];
    });
    return { weights: Object.fromEntries(await Promise.all(tensors)), metadata };
  } catch (cause) {
    throw new InputError(`${path} is damaged: ${(cause as Error).message}. Replace it with a whole copy.`, { cause });
  } finally {
    await file.close();
  }
}

/** Writes the file whole or not at all. */
export async function writeSafetensors(
  path: string,
  {
    weights,
    metadata,
  }: { weights: Record<string, Tensor<Float32Array | Float64Array>>; metadata: Safetensors["metadata"] },
): Promise<void> {
  let end = 0;
  const entries = Object.entries(weights).map(([name, { data, dims }]) => {
    end += data.byteLength;
    return [name, { dtype: `F${8 * data.BYTES_PER_ELEMENT}`, shape: dims, data_offsets: [end - data.byteLength, end] }];
  });
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  // Spaces align the numbers, for readers that map the file.
  const header = Buffer.concat([json, Buffer.alloc(-json.length & 7, " ")]);
  const prefix = bytesOf(BigUint64Array.of(BigInt(header.length)));
  const parts = [prefix, header, ...Object.values(weights).map(({ data }) => bytesOf(data))];
  await writeAtomically(path, parts);
}
