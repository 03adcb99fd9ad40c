// pytorch_model.bin holds storages of raw numbers, and a pickle that says which tensor lies where in them. Since
// PyTorch 1.6 they are the files of a zip. Before, they came one after another.
import { constants } from "node:buffer";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { unzipSync } from "fflate";
import { InputError } from "../../base/errors.js";
import { total } from "../../base/lists.js";
import { type TensorBits, TYPES } from "../../tensor/safetensors.js";
import { sizeOf } from "../../tensor/tensor.js";
import { listOf, unpickle } from "./pickle.js";

const INDEX = "data.pkl";
const LEGACY_MAGIC = Buffer.from("8a0a6cfc9c46f9206aa85019", "hex");
const COUNT_BYTES = 8;
const MOST_FILES = 100_000;
const MOST_AXES = 8;
/** Tied weights share a storage a few times over. A small file must not ask for all the memory. */
const MOST_GROWTH = 8;

/** Each storage's type by its name in safetensors. */
const STORAGES = {
  Double: "F64",
  Float: "F32",
  Half: "F16",
  BFloat16: "BF16",
  Long: "I64",
  Int: "I32",
  Short: "I16",
  Char: "I8",
  Byte: "U8",
  Bool: "BOOL",
};

type Bits = TensorBits["data"];
type Weights = Record<string, TensorBits>;

/** Numbers are only moved here, so each stays in its own precision. These hold them by their width in bytes. */
const BITS: Record<number, { new (buffer: ArrayBuffer): Bits }> = { 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array };

function check(holds: unknown, fault = "its index is damaged"): asserts holds {
  if (!holds) throw new Error(fault);
}

function wholeNumbers(value: unknown): number[] {
  const list = listOf(value);
  check(list.length <= MOST_AXES && list.every((item) => Number.isSafeInteger(item) && (item as number) >= 0));
  return [...list] as number[];
}

/** A tensor, as the place of its numbers in a storage. */
class View {
  readonly key: string;
  readonly offset: number;
  readonly dims: number[];
  readonly strides: number[];

  constructor([storage, offset, dims, strides]: unknown[]) {
    // Up to PyTorch 0.4, a storage could itself be a part of another.
    const [, , key, , , part] = listOf(storage);
    this.key = key as string;
    this.offset = total(wholeNumbers([offset, part ? listOf(part)[1] : 0]));
    [this.dims, this.strides] = [dims, strides].map(wholeNumbers);
    check(this.dims.length === this.strides.length);
  }

  /** In row-major order, and without a copy where they lie so. */
  numbersIn(storage: Bits): Bits {
    const { offset, dims, strides } = this;
    const size = sizeOf(dims);
    const last = offset + total(dims.map((dim, axis) => (dim - 1) * strides[axis]));
    check(size === 0 || last < storage.length, "a tensor reaches past the end of its numbers");
    if (dims.every((dim, axis) => dim === 1 || strides[axis] === sizeOf(dims.slice(axis + 1))))
      return storage.subarray(offset, offset + size);
    const width = storage.BYTES_PER_ELEMENT;
    const numbers = new BITS[width](new ArrayBuffer(size * width));
    for (let at = 0; at < size; at++) {
      let place = offset;
      for (let axis = dims.length - 1, rest = at; axis >= 0; rest = Math.floor(rest / dims[axis--]))
        place += (rest % dims[axis]) * strides[axis];
      numbers[at] = storage[place];
    }
    return numbers;
  }
}

/** Python 2 gave an ordered dictionary its items at once. Its list is emptied, so that it cannot be paid for twice. */
function orderedDict([items = []]: unknown[]): Map<unknown, unknown> {
  return new Map(listOf(items).splice(0).map(listOf) as [unknown, unknown][]);
}

const NAMES = new Map<string, unknown>([
  ["collections.OrderedDict", orderedDict],
  ["torch._utils._rebuild_tensor", (given: unknown[]) => new View(given)],
  ["torch._utils._rebuild_tensor_v2", (given: unknown[]) => new View(given)],
  ["torch._utils._rebuild_parameter", ([tensor]: unknown[]) => tensor],
  ...Object.entries(STORAGES).flatMap(([name, type]) =>
    ["torch", "torch.cuda"].map((module) => [`${module}.${name}Storage`, type] as const),
  ),
]);

interface Archive {
  index: unknown;
  /** Each has a buffer of its own. */
  storages: Map<unknown, Uint8Array>;
}

type ReadPickle = (bytes: Buffer, start: number) => { value: unknown; end: number };

function openZip(bytes: Buffer, read: ReadPickle): Archive {
  let count = 0;
  let size = 0;
  const files = unzipSync(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length), {
    filter(file) {
      size += Math.max(file.size, file.originalSize);
      check(++count < MOST_FILES && size <= MOST_GROWTH * bytes.length, "it claims to hold far more than it can");
      return true;
    },
  });
  const root = Object.keys(files)
    .find((name) => name.endsWith(`/${INDEX}`))
    ?.slice(0, -INDEX.length);
  check(root, `it is a zip without ${INDEX}`);
  check(Buffer.from(files[`${root}byteorder`] ?? []).toString() !== "big", "its numbers are big-endian");
  return {
    index: read(Buffer.from(files[root + INDEX]), 0).value,
    storages: new Map(Object.entries(files).map(([name, data]) => [name.replace(`${root}data/`, ""), data])),
  };
}

function openLegacy(bytes: Buffer, read: ReadPickle, types: Map<unknown, string>): Archive {
  check(bytes.subarray(0, 32).includes(LEGACY_MAGIC), "it is not a file of PyTorch's weights");
  let at = 0;
  // The magic number, the layout's version, the machine, the index, and the storages' keys in their order.
  const [, , , index, keys] = Array.from({ length: 5 }, () => {
    const { value, end } = read(bytes, at);
    at = end;
    return value;
  });
  const storages: Archive["storages"] = new Map();
  for (const key of listOf(keys)) {
    const type = types.get(key);
    const start = at + COUNT_BYTES;
    check(type);
    check(start <= bytes.length, "it ends early");
    at = start + Number(bytes.readBigUInt64LE(at)) * TYPES[type][0];
    check(at <= bytes.length, "it ends early");
    storages.set(key, new Uint8Array(bytes.subarray(start, at)));
  }
  return { index, storages };
}

function weightsIn(bytes: Buffer): Weights {
  const types = new Map<unknown, string>();
  function outside(reference: unknown): unknown {
    const [, type, key] = listOf(reference);
    check(typeof type === "string" && Object.hasOwn(TYPES, type));
    types.set(key, type);
    return reference;
  }
  const read: ReadPickle = (pickle, start) => unpickle(pickle, start, { names: NAMES, outside });
  const { index, storages } =
    bytes.toString("latin1", 0, 2) === "PK" ? openZip(bytes, read) : openLegacy(bytes, read, types);

  // Whole numbers are positions, which the encoder counts for itself.
  const floats = new Map<unknown, Bits>();
  for (const [key, type] of types) {
    const data = storages.get(key);
    const [size] = TYPES[type];
    check(data && data.length % size === 0, "some of its numbers are missing");
    if (type.includes("F")) floats.set(key, new BITS[size](data.buffer as ArrayBuffer));
  }
  let room = MOST_GROWTH * total(Array.from(floats.values(), ({ length }) => length));
  const weights = [...(index instanceof Map ? index : [])].flatMap(([name, view]) => {
    if (typeof name !== "string" || !(view instanceof View) || !floats.has(view.key)) return [];
    room -= sizeOf(view.dims);
    check(room >= 0, "it claims to hold far more than it can");
    const data = view.numbersIn(floats.get(view.key) as Bits);
    return [[name, { dtype: types.get(view.key) as string, data, dims: view.dims }] as const];
  });
  check(weights.length > 0, "it holds no dictionary of weights");
  // With the widest first, every tensor is aligned in the file that they are written to.
  return Object.fromEntries(weights.sort(([, a], [, b]) => b.data.BYTES_PER_ELEMENT - a.data.BYTES_PER_ELEMENT));
}

/** `readFile` stops at 2 GB, which large encoders pass. */
async function readLarge(path: string): Promise<Buffer> {
  const { size } = await stat(path);
  check(size <= Math.min(constants.MAX_LENGTH, 2 ** 32), "it is larger than 4 GB");
  const bytes = Buffer.alloc(size);
  let at = 0;
  for await (const chunk of createReadStream(path, { highWaterMark: 2 ** 22 })) at += chunk.copy(bytes, at);
  return bytes;
}

/** The floating-point weights that `torch.save` wrote, each in its own type. Nothing in the file is run. */
export async function readPytorch(path: string): Promise<Weights> {
  try {
    return weightsIn(await readLarge(path));
  } catch (cause) {
    const wayOut = "Get a whole copy from a source that you trust, or give a folder with model.safetensors.";
    throw new InputError(`${path} cannot be read: ${(cause as Error).message}. ${wayOut}`, { cause });
  }
}
