// Which layers each kind of output reads, and how their rows become one vector.
import { InputError } from "../base/errors.js";
import { dot, rowOf, stack, type Tensor } from "../tensor/tensor.js";
import { CLASSIFIER, type Extent } from "./architectures/architecture.js";
import type { Transformer } from "./transformer.js";
import type { Output, RunOptions } from "./types.js";

export function extentOf({ config, weights }: Transformer, { output, layer }: RunOptions): Extent {
  const all = config.num_hidden_layers;
  const layers = layer ?? all;
  if (layers > all) throw new InputError(`The encoder has ${all} layers, so it has no layer ${layers}.`);
  if (output === "logits" && !weights[`${CLASSIFIER.output}.bias`])
    throw new InputError("The model's weights hold no classifier.");
  return { layers, pooled: output === "first" || output === "logits" };
}

/** Of the input and each layer's output. */
export function statesRead<T>(states: readonly T[], output: Output): T[] {
  const last = states.length - 1;
  return (output === "summary" ? [Math.floor(last / 2), last] : [last]).map((at) => states[at]);
}

function meanAndMaximum(tokens: Tensor): Float32Array[] {
  const [{ data }, [count, width]] = [tokens, tokens.dims];
  const [mean, maximum] = [new Float32Array(width), rowOf(tokens, 0).slice()];
  for (let i = 0; i < width; i++) {
    let [sum, largest] = [0, maximum[i]];
    for (let at = i; at < data.length; at += width) {
      sum += data[at];
      if (data[at] > largest) largest = data[at];
    }
    mean[i] = sum / count;
    maximum[i] = largest;
  }
  return [mean, maximum];
}

function toUnit(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  for (let i = 0; i < vector.length; i++) vector[i] /= length;
  return vector;
}

const joined = (parts: Float32Array[]): Float32Array => stack(parts, parts[0].length).data;

/** A new vector from one sequence's `statesRead`. */
export function vectorOf(states: readonly Tensor[], output: Output): Float32Array {
  const [tokens] = states;
  if (output === "tokens") return tokens.data.slice();
  if (output === "first" || output === "logits") return rowOf(tokens, 0).slice();
  const pooled = states.map(meanAndMaximum);
  const [mean, maximum] = [0, 1].map((kind) => joined(pooled.map((ofState) => ofState[kind])));
  return output === "mean" ? mean : joined([mean, maximum].map(toUnit));
}
