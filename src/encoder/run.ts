import { groupBy } from "../engine/group-by.js";
import { evenPieces } from "../tensor/lists.js";
import { dot, meanOf, rowOf, stack } from "../tensor/tensor.js";
import type { Network, RunOptions, Tokens } from "./types.js";

/** A processor is fastest while a batch stays in its cache. A GPU wants all that it can get. */
const TOKENS_PER_RUN = { cpu: 512, gpu: 16_384 };

function toUnit(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  for (let i = 0; i < vector.length; i++) vector[i] /= length;
  return vector;
}

function maximumOf(rows: readonly Float32Array[]): Float32Array {
  const maximum = rows[0].slice();
  for (const row of rows) for (let i = 0; i < row.length; i++) maximum[i] = Math.max(maximum[i], row[i]);
  return maximum;
}

function pool(data: Float32Array, width: number, { output }: RunOptions): Float32Array {
  if (output === "tokens") return data.slice();
  if (output === "first" || output === "logits") return data.slice(0, width);
  const count = data.length / width;
  const tokens = Array.from({ length: count }, (_, token) => rowOf({ data, dims: [count] }, token));
  if (output === "probe") return stack([tokens[0], meanOf(tokens)], width).data;
  return output === "mean" ? meanOf(tokens) : stack([meanOf(tokens), maximumOf(tokens)].map(toUnit), width).data;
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
