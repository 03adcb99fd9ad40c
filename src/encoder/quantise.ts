import { type Layers, nativeLayers } from "../device/addon.js";
import type { Device } from "../tensor/runtime.js";
import type { Tensor } from "../tensor/tensor.js";
import type { Transformer } from "./transformer.js";
import type { Precision } from "./types.js";

/** Int8 needs the addon and the CPU. */
export function precisionOn(device: Device, wanted: Precision = "int8"): Precision {
  return device === "cpu" && nativeLayers() ? wanted : "float32";
}

export const layerOf = (name: string): string => name.replace(/\.weight$/, "");

/** Whether it is a linear layer's. */
export function isMatrix(name: string, weights: Record<string, Pick<Tensor, "dims">>): boolean {
  return weights[name].dims.length === 2 && `${layerOf(name)}.bias` in weights;
}

/** In int8, for the addon's `linear`, in memory that threads share. */
export function packMatrix(matrix: Tensor, bias: Float32Array): Uint8Array {
  const layers = nativeLayers() as Layers;
  const packed = new Uint8Array(new SharedArrayBuffer(layers.packedBytes(matrix.dims[0], matrix.dims[1])));
  layers.pack(matrix, bias, packed);
  return packed;
}

/** The same model with each linear layer's matrix packed. */
export async function quantised(
  { config, weights }: Transformer,
  matrixOf = async (name: string): Promise<Tensor> => weights[name],
): Promise<Transformer> {
  const [layers, kept, matrices] = [nativeLayers() as Layers, { ...weights }, {} as Record<string, Uint8Array>];
  for (const name of Object.keys(weights).filter((one) => isMatrix(one, weights))) {
    matrices[layerOf(name)] = packMatrix(await matrixOf(name), weights[`${layerOf(name)}.bias`].data);
    delete kept[name];
  }
  return { config, weights: kept, packed: { instructionSet: layers.instructionSet, matrices } };
}
