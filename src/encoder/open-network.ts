import type { Network } from "./network.js";
import type { Transformer } from "./transformer.js";
import type { RunOptions } from "./types.js";

/** In int8 on the addon if the transformer is `quantised`, and otherwise in float32 on ONNX Runtime. */
export async function openNetwork(transformer: Transformer, options: RunOptions): Promise<Network> {
  return transformer.packed
    ? (await import("./int8-network.js")).openInt8Network(transformer, options)
    : (await import("./float-network.js")).openFloatNetwork(transformer, options);
}
