import { evenPieces, groupBy } from "../tensor/lists.js";
import { meanOf, rowOf } from "../tensor/tensor.js";
import type { Network, RunOptions, Tokens } from "./types.js";

/** A processor is fastest while a batch stays in its cache. A GPU wants all that it can get. */
const TOKENS_PER_RUN = { cpu: 512, gpu: 16_384 };

function pool(data: Float32Array, width: number, { output }: RunOptions): Float32Array {
  if (output !== "mean") return data.slice(0, output === "tokens" ? data.length : width);
  const tokens = { data, dims: [data.length / width, width] };
  return meanOf(Array.from({ length: tokens.dims[0] }, (_, token) => rowOf(tokens, token)));
}

/**
 * Batches hold sequences of exactly one length. No work goes into padding, and every sum has the same terms in the
 * same order whatever the batch, so a post's vector is the same to the bit, alone or among others.
 */
export async function runByLength(
  network: Network,
  sequences: readonly Tokens[],
  options: RunOptions,
): Promise<Float32Array[]> {
  const vectors = new Array<Float32Array>(sequences.length);
  for (const [length, group] of groupBy(sequences.keys(), (at) => sequences[at].ids.length)) {
    for (const batch of evenPieces(group, Math.ceil(TOKENS_PER_RUN[options.device] / length))) {
      const { data, width } = await network.run(batch.map((at) => sequences[at]));
      for (const [row, at] of batch.entries())
        vectors[at] = pool(rowOf({ data, dims: [batch.length] }, row), width, options);
    }
  }
  return vectors;
}
