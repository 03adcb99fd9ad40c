import { total } from "../../base/lists.js";
import { checkShapes, type Value } from "../pass.js";
import type { AttentionSettings } from "../program.js";
import { type Tensor, zeros } from "../tensor.js";
import { byToken, startsOf } from "./rows.js";
import { compact, sameDims, widthOf } from "./views.js";

export interface Attention extends Partial<AttentionSettings> {
  lengths: readonly number[];
  heads: number;
  /** As in the `attend` step. A score is then query · key + query · the distance's key + key · the distance's query. */
  distances?: Value;
}

/** Kernels read a slice of a wider matrix where it lies. */
function inRows(x: Value): Value {
  return x.strides.at(-1) === 1 ? x : compact(x);
}

/** Each sequence attends to itself. `queries` has a row for every token, or one for every sequence. */
export function attend(asking: Value, keyRows: Value, valueRows: Value, attention: Attention): Value {
  const [queries, keys, values] = [asking, keyRows, valueRows].map(inRows);
  const { pass } = queries;
  const { lengths, heads, rate = 0, seed = 0 } = attention;
  const distances = attention.distances && compact(attention.distances);
  const width = widthOf(queries);
  const longest = Math.max(...lengths);
  const fit =
    width % heads === 0 &&
    Math.min(...lengths) > 0 &&
    [keys, values].every(({ dims }) => sameDims(dims, [total(lengths), width])) &&
    [keys.dims[0], lengths.length].some((rows) => sameDims(queries.dims, [rows, width])) &&
    (!distances || (widthOf(distances) === 2 * width && distances.dims[0] >= 2 * longest - 1));
  checkShapes(fit, `attention with ${heads} heads`, queries, keys, values, distances);

  const { factor = (width / heads) ** -0.5, before = longest, after = longest } = attention;
  const starts = pass.integers(startsOf(lengths));
  const step = { queries, keys, values, starts, distances, heads, factor, before, after, rate, seed, longest };
  const out = pass.empty(queries.dims);
  pass.emit({ kernel: "attend", out, ...step });
  return pass.record(out, [queries, keys, values, distances], (dy) => {
    const [dQueries, dKeys, dValues] = [queries, keys, values].map(({ dims }) => pass.empty(dims));
    const dDistances = distances?.learns ? pass.empty(distances.dims) : undefined;
    pass.emit({ kernel: "attendBack", dQueries, dKeys, dValues, dDistances, dy: compact(dy), ...step });
    return [dQueries, dKeys, dValues, dDistances];
  });
}

/** The table that `rotate` takes (RoPE: Su et al., 2021). Its angles round as PyTorch's do. */
export function rotaryTurns(positions: number, headWidth: number, base: number): Tensor {
  const turns = zeros(positions, headWidth);
  const half = headWidth / 2;
  for (let i = 0; i < half; i++) {
    const frequency = Math.fround(base ** (-i / half));
    for (let position = 0; position < positions; position++) {
      const angle = Math.fround(position * frequency);
      turns.data[position * headWidth + i] = Math.cos(angle);
      turns.data[position * headWidth + half + i] = Math.sin(angle);
    }
  }
  return turns;
}

/** Turns each head's pairs of numbers, half a head apart, by their token's position. */
export function rotate(given: Value, turns: Value, lengths: readonly number[], direction = 1): Value {
  const x = inRows(given);
  const [reach, headWidth] = turns.dims;
  const fit = total(lengths) === x.dims[0] && Math.max(...lengths) <= reach;
  checkShapes(fit && widthOf(x) % headWidth === 0 && headWidth % 2 === 0, "rotary positions", x, turns);
  const out = x.pass.empty(x.dims);
  const positions = x.pass.integers(byToken(lengths, (place) => place));
  x.pass.emit({ kernel: "rotate", out, x, turns, positions, direction });
  return x.pass.record(out, [x], (dy) => [rotate(dy, turns, lengths, -direction)]);
}
