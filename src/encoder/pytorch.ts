// pytorch_model.bin is a zip of raw numbers, and of a pickle that says which tensor lies where.
import { readFile } from "node:fs/promises";
import { unzipSync } from "fflate";
import pickle from "pickleparser";
import { InputError } from "../engine/errors.js";
import { sizeOf, type Tensor, type Weights } from "../tensor/tensor.js";

const INDEX = "data.pkl";
const FLOAT_BYTES = 4;

type Storage = [kind: string, type: { name: string }, key: string];

function weightsIn(zip: Uint8Array): Weights {
  const files = unzipSync(zip);
  const root = Object.keys(files)
    .find((name) => name.endsWith(`/${INDEX}`))
    ?.slice(0, -INDEX.length);

  function tensor([, type, key]: Storage, offset: number, dims: number[], strides: number[]): Tensor | undefined {
    // Whole numbers are positions, which the encoder counts for itself.
    if (type.name === "torch.LongStorage") return undefined;
    const inOrder = dims.every((dim, at) => dim === 1 || strides[at] === sizeOf(dims.slice(at + 1)));
    if (type.name !== "torch.FloatStorage" || !inOrder) throw new Error("it holds other than plain float32 tensors");
    const bytes = files[`${root}data/${key}`].slice(offset * FLOAT_BYTES, (offset + sizeOf(dims)) * FLOAT_BYTES);
    return { data: new Float32Array(bytes.buffer, 0, sizeOf(dims)), dims };
  }

  // A pickle names Python functions to call. Two have a stand-in here, and the rest are only names.
  const known = new Map<string, unknown>([
    ["torch._utils._rebuild_tensor_v2", tensor],
    ["collections.OrderedDict", () => ({})],
  ]);
  const parser = new pickle.Parser({
    nameResolver: {
      resolve: (module, name) => (known.get(`${module}.${name}`) ?? { name: `${module}.${name}` }) as never,
    },
    persistentResolver: { resolve: (storage) => storage },
  });
  const entries = Object.entries(parser.parse<Partial<Weights>>(files[`${root}${INDEX}`]));
  return Object.fromEntries(entries.flatMap(([name, value]) => (value?.data ? [[name, value]] : [])));
}

/** The weights that PyTorch 1.6 or later saved. Nothing in the file is run. */
export async function readPytorch(path: string): Promise<Weights> {
  try {
    return weightsIn(await readFile(path));
  } catch (cause) {
    const wayOut = "Save the model as safetensors with transformers, and give that folder.";
    throw new InputError(`${path} cannot be read: ${(cause as Error).message}. ${wayOut}`, { cause });
  }
}
