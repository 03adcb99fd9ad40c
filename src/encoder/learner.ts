// The two ways to a batch's gradients: all in one ONNX graph, or the encoder on the addon and only the head in a graph.

import type { Random } from "../base/random.js";
import { type Layers, nativeLayers } from "../device/addon.js";
import { type Differentiable, differentiate } from "../tensor/differentiate.js";
import { Graph, type Value } from "../tensor/graph.js";
import { ANY } from "../tensor/onnx.js";
import type { Feeds, SessionOptions } from "../tensor/runtime.js";
import { type Tensor, underPrefix, type Weights } from "../tensor/tensor.js";
import { architectureOf } from "./architectures/index.js";
import { int8Steps } from "./int8-steps.js";
import { int8Tapes } from "./int8-tape.js";
import { packBatch } from "./packing.js";
import { isMatrix, quantised } from "./quantise.js";
import { type TunedOutput, trainable } from "./training.js";
import type { Transformer } from "./transformer.js";
import type { Tokens } from "./types.js";

const ENCODED = "encoded";
/** An ONNX graph must stay under 2 GB. */
const MOST_FIXED_BYTES = 1.5e9;

export interface Learner {
  /** Reads the weights as they are now. The gradients hold until the next run. */
  run(sequences: readonly Tokens[], feeds: Feeds, random: Random): ReturnType<Differentiable["run"]>;
  close(): Promise<void>;
}

export interface LearnerOptions extends SessionOptions {
  /** Each copy's under its prefix, and the head's. */
  weights: Weights;
  prefixes: string[];
  learns(parameter: string): boolean;
  loss(encoded: Value[]): Value;
  output: TunedOutput;
  maxTokens: number;
}

/** The layers' matrices that do not learn, as far as a graph has room. Fed, they would go to a GPU at every step. */
function fixedMatrices({ weights, learns }: LearnerOptions): Weights {
  let room = MOST_FIXED_BYTES;
  const fixed = Object.entries(weights).filter(([name, { data }]) => {
    if (learns(name) || !isMatrix(name, weights)) return false;
    room -= data.byteLength;
    return room >= 0;
  });
  return Object.fromEntries(fixed);
}

export async function floatLearner({ config }: Transformer, options: LearnerOptions): Promise<Learner> {
  const { weights, prefixes, learns, loss, output } = options;
  const graph = new Graph(learns, options.device === "gpu" ? fixedMatrices(options) : {});
  const model = await differentiate(loss(trainable(graph, { config, weights }, output, prefixes)), options);
  return {
    run(sequences, feeds, random) {
      const batch = packBatch(config, sequences, random, prefixes);
      return model.run(weights, { ...batch, feeds: { ...batch.feeds, ...feeds } });
    },
    close: model.close,
  };
}

/** For one copy with the output `first`, in which only adapters and the head learn. It has no dropout. */
export async function int8Learner(base: Transformer, options: LearnerOptions): Promise<Learner> {
  const { weights, prefixes, loss, maxTokens, threads = 1 } = options;
  const [{ config }, [prefix]] = [base, prefixes];
  const [transformer, layers] = [await quantised(base), (nativeLayers() as Layers).withThreads(threads)];
  const [stepsFor, newTape] = [int8Steps(transformer, layers, maxTokens), int8Tapes(transformer, layers)];
  const head = await differentiate(loss([new Graph().parameter(ENCODED, [ANY, config.hidden_size])]), { threads: 1 });
  const extent = { layers: config.num_hidden_layers, pooled: true };
  return {
    async run(sequences, feeds) {
      const tape = newTape(underPrefix(prefix, weights));
      const encoded = architectureOf(config).forward(stepsFor(sequences, tape), config, extent).at(-1) as Tensor;
      const { loss: value, gradients } = await head.run({ ...weights, [ENCODED]: encoded }, { feeds });
      const [{ data }] = gradients.splice(
        gradients.findIndex(({ parameter }) => parameter === ENCODED),
        1,
      );
      for (const gradient of tape.back(encoded, { ...encoded, data }))
        gradients.push({ ...gradient, parameter: prefix + gradient.parameter });
      return { loss: value, gradients };
    },
    close: () => head.close().finally(layers.dismiss),
  };
}
