// A training batch's tokens are packed end to end, so the linear layers, which are nearly all the work, never see
// padding. Only attention lays them out by sequence.

import { total } from "../base/lists.js";
import type { Random } from "../base/random.js";
import type { Batch } from "../tensor/differentiate.js";
import { dropoutFeeds } from "../tensor/dropout.js";
import type { Feeds } from "../tensor/runtime.js";
import { zeros } from "../tensor/tensor.js";
import { type Config, MASKED } from "./architectures/architecture.js";
import { DISTANCES, distanceRows, mirroredOrder } from "./architectures/deberta.js";
import { architectureOf } from "./architectures/index.js";
import type { Tokens } from "./types.js";

const NOWHERE = -1;

/** Of sequences of these lengths that lie end to end. */
export function firstRows(lengths: readonly number[]): number[] {
  return lengths.map((_, at) => total(lengths.slice(0, at)));
}

export function lastRows(lengths: readonly number[]): number[] {
  return firstRows(lengths).map((first, at) => first + lengths[at] - 1);
}

/** With each sequence's last row moved to its front. */
export function rotatedRows(lengths: readonly number[]): number[] {
  return firstRows(lengths).flatMap((first, at) => {
    const length = lengths[at];
    return Array.from({ length }, (_, place) => first + ((place + length - 1) % length));
  });
}

/** What `pickRows` takes to pick these from so many rows: `name`, and `name inverse`. */
function picking(name: string, picks: ArrayLike<number>, rows: number, dims = [picks.length]): Feeds {
  const [data, inverse] = [Int32Array.from(picks), new Int32Array(rows).fill(NOWHERE)];
  for (let at = 0; at < data.length; at++) if (data[at] !== NOWHERE) inverse[data[at]] = at;
  return { [name]: { data, dims }, [`${name} inverse`]: { data: inverse, dims: [rows] } };
}

/** The inputs of `trainable`'s graph. Each of `prefixes` stands for a copy of the model. */
export function packBatch(config: Config, sequences: readonly Tokens[], random: Random, prefixes = [""]): Batch {
  const heads = config.num_attention_heads;
  const lengths = sequences.map(({ ids }) => ids.length);
  const [count, longest, tokens] = [lengths.length, Math.max(...lengths), total(lengths)];
  const starts = firstRows(lengths);
  const places = [...Array(longest).keys()];
  const padded = lengths.flatMap((length, at) =>
    places.map((place) => (place < length ? starts[at] + place : NOWHERE)),
  );
  const byHead = new Int32Array(heads * padded.length).map((_, at) => {
    const token = padded[at % padded.length];
    return token === NOWHERE ? NOWHERE : token * heads + Math.floor(at / padded.length);
  });
  const later = zeros(longest, longest);
  for (const place of places) later.data.fill(MASKED, place * longest + place + 1, (place + 1) * longest);

  const rows = architectureOf(config).embeddingRows(config, sequences);
  if (config.position_buckets) rows[DISTANCES] = distanceRows(config, longest);
  return {
    rows: Object.fromEntries(prefixes.flatMap((prefix) => Object.entries(rows).map(([name, r]) => [prefix + name, r]))),
    feeds: {
      ...picking("padded", padded, tokens, [count, longest]),
      ...picking("by head", byHead, tokens * heads, [heads, count, longest]),
      ...picking("first", starts, tokens),
      ...picking("last", lastRows(lengths), tokens),
      ...picking("rotated", rotatedRows(lengths), tokens),
      ...picking("mirrored", mirroredOrder(longest), 2 * longest),
      padding: {
        data: Float32Array.from(padded, (token) => (token === NOWHERE ? MASKED : 0)),
        dims: [count, 1, longest],
      },
      later,
      ...dropoutFeeds("hiddenDropout", tokens, random),
      ...dropoutFeeds("attentionDropout", byHead.length, random),
    },
  };
}
