// Low-rank adapters (Hu et al., 2021): a layer's matrix stays as it is, and `up` × `down` is learned on top of it.

import type { Random } from "../../base/random.js";
import { addInto, randomTensor, rowOf, type Tensor, type Weights, zeros } from "../../tensor/tensor.js";
import { isMatrix, layerOf } from "../quantise.js";

const RANK = 16;
/** Their rate, as a multiple of the one that suits whole matrices. */
export const ADAPTER_PACE = 15;
/** Queries and keys get none, which keeps DeBERTa's tables of distances constant. */
const SCORING = /\.(query|key|q|k)(_proj)?\.weight$/;

/** `down` is rank × inputs, and `up` outputs × rank. */
export function adapterNames(layer: string): [down: string, up: string] {
  return [`${layer}.down`, `${layer}.up`];
}

export function adapterOf(weights: Weights, layer: string): [down: Tensor, up: Tensor] | undefined {
  const [down, up] = adapterNames(layer).map((name) => weights[name]);
  return down && [down, up];
}

/** For the linear layers among `weights`. They start by adding nothing. */
export function newAdapters(weights: Weights, random: Random): Weights {
  const adapters: Weights = {};
  for (const name of Object.keys(weights).filter((one) => isMatrix(one, weights) && !SCORING.test(one))) {
    const [[down, up], [outputs, inputs]] = [adapterNames(layerOf(name)), weights[name].dims];
    adapters[down] = randomTensor([RANK, inputs], inputs ** -0.5, random);
    adapters[up] = zeros(outputs, RANK);
  }
  return adapters;
}

/** The matrices that have adapters among `weights`, each with its own added in. */
export function adapted(weights: Weights): Weights {
  const matrices: Weights = {};
  for (const [name, { data, dims }] of Object.entries(weights)) {
    const adapter = adapterOf(weights, layerOf(name));
    if (!adapter) continue;
    const [down, up] = adapter;
    matrices[name] = { data: data.slice(), dims };
    for (const [at, factor] of up.data.entries())
      addInto(rowOf(matrices[name], Math.floor(at / RANK)), rowOf(down, at % RANK), factor);
  }
  return matrices;
}
