import { setImmediate } from "node:timers/promises";
import { type Layers, nativeLayers } from "../engine/native/addon.js";
import type { Device } from "../tensor/runtime.js";
import type { Transformer } from "./transformer.js";
import type { Precision } from "./types.js";

/** Int8 needs the addon and the CPU. */
export function precisionOn(device: Device, wanted: Precision = "int8"): Precision {
  return device === "cpu" && nativeLayers() ? wanted : "float32";
}

/** The same model with each linear layer's matrix in int8, in memory that threads share. */
export async function quantised(
  { config, weights }: Transformer,
  layers = nativeLayers() as Layers,
): Promise<Transformer> {
  const [kept, matrices] = [{ ...weights }, {} as Record<string, Uint8Array>];
  for (const [name, weight] of Object.entries(weights)) {
    const layer = name.replace(/\.weight$/, "");
    if (weight.dims.length !== 2 || !weights[`${layer}.bias`]) continue;
    matrices[layer] = new Uint8Array(new SharedArrayBuffer(layers.packedBytes(weight.dims[0], weight.dims[1])));
    layers.pack(weight, weights[`${layer}.bias`].data, matrices[layer]);
    delete kept[name];
    await setImmediate();
  }
  return { config, weights: kept, packed: { instructionSet: layers.instructionSet, matrices } };
}
