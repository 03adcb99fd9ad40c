// The format is a header's length, the header as JSON, then raw little-endian numbers.
import { open } from "node:fs/promises";
import { InputError } from "../engine/errors.js";
import { writeAtomically } from "../posts/atomic.js";
import { bytesOf, sizeOf, type Weights } from "./tensor.js";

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

/** Each widens, in place, the 16-bit numbers that lie at the start of `data`. */
const WIDEN: Record<string, (data: Float32Array) => void> = {
  F32() {},
  F16(data) {
    const halves = new Uint16Array(data.buffer);
    for (let i = data.length - 1; i >= 0; i--) data[i] = fromHalf(halves[i]);
  },
  BF16(data) {
    const [halves, words] = [new Uint16Array(data.buffer), new Uint32Array(data.buffer)];
    for (let i = data.length - 1; i >= 0; i--) words[i] = halves[i] << 16;
  },
};

export type Memory = new (bytes: number) => ArrayBufferLike;

/** Reads the floating-point tensors as float32. Threads can share a `SharedArrayBuffer`, but no session takes one. */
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
    const floats = Object.entries<Entry>(entries).filter(([, { dtype }]) => Object.hasOwn(WIDEN, dtype));
    const tensors = floats.map(async ([name, { dtype, shape, data_offsets: offsets }]) => {
      const length = sizeOf(shape) * (dtype === "F32" ? 4 : 2);
      if (length !== offsets[1] - offsets[0] || length > size) throw new Error(`${name} does not fit its shape`);
      const data = new Float32Array(new memory(sizeOf(shape) * 4));
      await read(bytesOf(data).subarray(0, length), LENGTH_BYTES + header.length + offsets[0]);
      WIDEN[dtype](data);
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
export async function writeSafetensors(path: string, { weights, metadata }: Safetensors): Promise<void> {
  let end = 0;
  const entries = Object.entries(weights).map(([name, { data, dims }]) => {
    end += data.byteLength;
    return [name, { dtype: "F32", shape: dims, data_offsets: [end - data.byteLength, end] }];
  });
  const json = Buffer.from(JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) }));
  // Spaces align the numbers, for readers that map the file.
  const header = Buffer.concat([json, Buffer.alloc(-json.length & 7, " ")]);
  const prefix = bytesOf(BigUint64Array.of(BigInt(header.length)));
  const parts = [prefix, header, ...Object.values(weights).map(({ data }) => bytesOf(data))];
  await writeAtomically(path, parts);
}
