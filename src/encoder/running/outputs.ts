// Which layers each kind of output reads, and how their rows become vectors.

import { InputError } from "../../base/errors.js";
import { concat, pool, startsOf, toUnit } from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import type { Tensor } from "../../tensor/tensor.js";
import { CLASSIFIER, type Layers } from "../architectures/architecture.js";
import { architectureOf } from "../architectures/index.js";
import type { Output, RunOptions } from "../types.js";
import type { StoredEncoder } from "../weights/stored.js";

type Reading = Pick<RunOptions, "output" | "layer">;

export function checkOutput({ config, uses }: StoredEncoder, { output, layer = 0 }: Reading, source: string): void {
  const depth = config.num_hidden_layers;
  if (layer > depth) throw new InputError(`The encoder has ${depth} layers, so it has no layer ${layer}.`);
  if (output === "logits" && !uses.has(`${CLASSIFIER.output}.weight`))
    throw new InputError(`${source} holds no classifier of whole texts. Give --encoder one that does.`);
}

/** From the tokens' vectors at one or more layers. */
export function pooled(states: readonly Value[], lengths: readonly number[], output: "mean" | "summary"): Value {
  const of = (kind: "mean" | "max"): Value => concat(...states.map((state) => pool(state, lengths, kind)));
  return output === "mean" ? of("mean") : concat(toUnit(of("mean")), toUnit(of("max")));
}

/** A row for each sequence, or for each token. */
export function outputOf(layers: Layers, { output, layer }: Reading): Value {
  const { config, lengths } = layers;
  const architecture = architectureOf(config);
  const extent = { depth: layer ?? config.num_hidden_layers, pooled: output === "first" || output === "logits" };
  const states = architecture.forward(layers, extent);
  const last = states[states.length - 1];
  if (output === "logits") return architecture.classify(layers, last);
  if (output === "first" || output === "tokens") return last;
  return pooled(output === "summary" ? [states[Math.floor(extent.depth / 2)], last] : [last], lengths, output);
}

function split(lengths: readonly number[]): (results: Tensor[]) => Float32Array[] {
  const starts = startsOf(lengths);
  return ([{ data, dims }]) => lengths.map((_, at) => data.slice(starts[at] * dims[1], starts[at + 1] * dims[1]));
}

/** Runs the pass, and gives each sequence's part of its output. */
export function vectorsOf(
  value: Value,
  lengths: readonly number[],
  output: Output,
  signal?: AbortSignal,
): Promise<Float32Array[]> {
  return value.pass.run([value], signal).then(split(output === "tokens" ? lengths : lengths.map(() => 1)));
}
