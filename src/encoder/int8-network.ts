import { type Layers, nativeLayers } from "../device/addon.js";
import type { Tensor } from "../tensor/tensor.js";
import { CLASSIFIER } from "./architectures/architecture.js";
import { architectureOf } from "./architectures/index.js";
import { int8Operations, int8Steps, reusingByName } from "./int8-steps.js";
import { type Network, TOKENS_PER_RUN } from "./network.js";
import { extentOf, statesRead } from "./outputs.js";
import { firstRows } from "./packing.js";
import { type Transformer, tokenLimit } from "./transformer.js";
import type { RunOptions, Tokens } from "./types.js";

function batchesOf(sequences: readonly Tokens[]): number[][] {
  const batches: number[][] = [];
  let room = 0;
  for (const [at, { ids }] of sequences.entries()) {
    if (ids.length > room) {
      batches.push([]);
      room = TOKENS_PER_RUN.cpu;
    }
    room -= ids.length;
    batches[batches.length - 1].push(at);
  }
  return batches;
}

export function openInt8Network(transformer: Transformer, options: RunOptions): Network {
  const { config, packed } = transformer as Required<Transformer>;
  const architecture = architectureOf(config);
  const layers = (nativeLayers(packed.instructionSet) as Layers).withThreads(options.threads);
  const [extent, maxTokens] = [extentOf(transformer, options), Math.min(options.maxTokens, tokenLimit(config))];
  const operations = int8Operations(transformer, layers, reusingByName());
  const [{ linear }, stepsFor] = [operations, int8Steps(transformer, layers, maxTokens)];

  function classify(vectors: Tensor): Tensor {
    const gelu = architecture.classifierActivation === "gelu";
    const hidden = linear(vectors, CLASSIFIER.dense, "expanded", gelu);
    return linear(gelu ? hidden : { ...hidden, data: hidden.data.map(Math.tanh) }, CLASSIFIER.output, "logits");
  }

  return {
    maxTokens,
    batches: batchesOf,
    async run(sequences) {
      const sizes = sequences.map(({ ids }) => ids.length);
      const read = statesRead(architecture.forward(stepsFor(sequences, operations), config, extent), options.output);
      const states = options.output === "logits" ? read.map(classify) : read;
      const counts = extent.pooled ? sizes.map(() => 1) : sizes;
      return firstRows(counts).map((first, at) =>
        states.map(({ data, dims: [, width] }) => ({
          data: data.subarray(first * width, (first + counts[at]) * width),
          dims: [counts[at], width],
        })),
      );
    },
    close: async () => layers.dismiss(),
  };
}
