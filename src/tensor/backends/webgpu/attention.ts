// The launches of attention and its gradients, as in scores.wgsl.
import type { Steps, View } from "../../program.js";
import { sizeOf } from "../../tensor.js";
import { accessFor, type Launch, pieces } from "./launch.js";
import type { Temporary } from "./products.js";
import { addParts } from "./small-kernels.js";

const TILE = 16;
const CHUNK = 32;
/** As scores.wgsl numbers them. */
const WANTED = { queries: 0, keys: 1, values: 2, distanceKeys: 4, distanceQueries: 5 };
/** The distances' gradient is worked out in parts, which together hold no more numbers than this. */
const MOST_IN_PARTS = 2 ** 23;
/** Its multiply-adds wait for workgroup memory, so each costs about this many of a product's. */
const SLOWNESS = 6;

type Attention = Omit<Steps["attend"], "out"> & { dy?: View };

/** A workgroup for each head, each 16 of `rows`, and each of `parts`, among which the sequences are shared out. */
function attention(
  step: Attention,
  file: string,
  out: Pick<View, "memory" | "offset">,
  rows: number,
  parts?: number,
): Launch {
  const { queries, keys, values, starts, distances, dy, heads, factor, before, after, rate, seed, longest } = step;
  const headWidth = keys.dims[1] / heads;
  const sequences = starts.dims[0] - 1;
  const access = accessFor([queries, keys, values, distances, dy], headWidth);
  const blocks = pieces(rows, TILE);
  const tiles = pieces(Math.min(longest, before + after + 2 * TILE), TILE) * (parts ? 2 * pieces(sequences, parts) : 1);
  const mixes = file !== "attend-totals";
  return {
    files: ["mask", "scores", ...(mixes ? ["mixed"] : []), file],
    constants: { DISTANCES: !!distances, ...(mixes && { CHUNKS: pieces(headWidth, CHUNK) }) },
    writes: { out: [mixes ? access : "aligned", out] },
    reads: {
      queries: [access, queries],
      keys: [access, keys],
      values: [access, values],
      distances: [access, distances],
      dy: [access, dy],
      starts: ["i32", starts],
    },
    counts: {
      heads,
      headWidth,
      blocks,
      sequences,
      parts: parts ?? sequences,
      single: Number(queries.dims[0] < keys.dims[0]),
      queryStride: queries.strides[0],
      keyStride: keys.strides[0],
      valueStride: values.strides[0],
      distanceRows: distances?.dims[0] ?? 0,
      before: Math.min(before, longest),
      after: Math.min(after, longest),
      longest,
      seed,
    },
    factors: { factor, rate },
    groups: heads * blocks * (parts ?? sequences),
    groupCost: SLOWNESS * tiles * TILE * TILE * (headWidth + CHUNK) * (distances ? 4 : 2) * (dy ? 1.5 : 1),
  };
}

function mostQueries({ queries, keys, longest }: Attention): number {
  return queries.dims[0] < keys.dims[0] ? 1 : longest;
}

export function attend(step: Steps["attend"]): Launch {
  return attention(step, "attend", step.out, mostQueries(step));
}

export function attendBack(step: Steps["attendBack"], temporary: Temporary): Launch[] {
  const { queries, starts, heads, longest, dQueries, dKeys, dValues, dDistances } = step;
  const totals = { memory: temporary(4 * queries.dims[0] * heads), offset: 0 };
  function gradient(wanted: keyof typeof WANTED, out: typeof totals, rows: number, parts?: number): Launch {
    const launch = attention(step, "attend-back", out, rows, parts);
    launch.reads.totals = ["aligned", totals];
    launch.counts.wanted = WANTED[wanted];
    return launch;
  }
  const launches = [
    attention(step, "attend-totals", totals, mostQueries(step)),
    gradient("queries", dQueries, mostQueries(step)),
    gradient("keys", dKeys, longest),
    gradient("values", dValues, longest),
  ];
  if (!dDistances) return launches;
  const size = sizeOf(dDistances.dims);
  const parts = Math.max(1, Math.min(starts.dims[0] - 1, Math.floor(MOST_IN_PARTS / size)));
  const memory = temporary(parts * size);
  const halves = (["distanceKeys", "distanceQueries"] as const).map((wanted) =>
    gradient(wanted, { memory, offset: 0 }, dDistances.dims[0], parts),
  );
  return [...launches, ...halves, addParts(dDistances, memory)];
}
