import { evenPieces, groupBy } from "../base/lists.js";
import { rowOf, type Tensor } from "../tensor/tensor.js";
import { vectorOf } from "./outputs.js";
import type { Output, RunOptions, Tokens } from "./types.js";

/** A processor is fastest while a batch stays in its cache. A GPU wants all that it can get. */
export const TOKENS_PER_RUN = { cpu: 384, gpu: 16_384 };

/** An encoder at work on this thread. A sequence's numbers are the same to the bit, alone or among others. */
export interface Network {
  readonly maxTokens: number;
  /** Sorts the sequences' places into those that can share a run. */
  batches(sequences: readonly Tokens[]): number[][];
  /** For each sequence, its rows in each of the `statesRead`. They last until the next run. */
  run(sequences: readonly Tokens[]): Promise<Tensor[][]>;
  close(): Promise<void>;
}

/** Sequences of exactly one length need no padding, so every sum has the same terms whatever the batch. */
export function batchesOfOneLength(sequences: readonly Tokens[], { device }: RunOptions): number[][] {
  return [...groupBy(sequences.keys(), (at) => sequences[at].ids.length)].flatMap(([length, group]) =>
    evenPieces(group, Math.ceil(TOKENS_PER_RUN[device] / length)),
  );
}

/** Splits states that are sequences × rows × width, or sequences × width. */
export function bySequence(states: readonly Tensor[]): Tensor[][] {
  return Array.from({ length: states[0].dims[0] }, (_, at) =>
    states.map((state) => {
      const [data, width] = [rowOf(state, at), state.dims[state.dims.length - 1]];
      return { data, dims: [data.length / width, width] };
    }),
  );
}

export async function vectorsOf(
  network: Network,
  sequences: readonly Tokens[],
  output: Output,
): Promise<Float32Array[]> {
  const vectors = new Array<Float32Array>(sequences.length);
  for (const batch of network.batches(sequences)) {
    const results = await network.run(batch.map((at) => sequences[at]));
    for (const [row, at] of batch.entries()) vectors[at] = vectorOf(results[row], output);
  }
  return vectors;
}
