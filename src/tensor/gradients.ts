import { groupBy } from "../base/lists.js";
import { add, compact, concat, reshape, sumByRow } from "./ops/index.js";
import type { Leaf, Value } from "./pass.js";
import type { Tensor } from "./tensor.js";

/** Of a whole weight, or of some of its rows, each named once. */
export interface Gradient {
  weight: Tensor;
  value: Value;
  rows?: readonly number[];
}

/** A weight is used whole, in one leaf, or by rows, in any number. */
function merged([first, ...others]: Leaf[]): Gradient {
  const { weight, value, rows } = first;
  if (!rows) return { weight, value: compact(value) };
  const flat = [first, ...others].map((leaf) => reshape(leaf.value, [-1]));
  const all = others.length > 0 ? reshape(concat(...flat), value.dims.with(0, -1)) : value;
  const { distinct, sums } = sumByRow(all, rows.concat(...others.map((leaf) => leaf.rows ?? [])));
  return { weight, value: compact(sums), rows: distinct };
}

/** Walks the tape back from a scalar, and gives the gradient of each weight that learns and that it depends on. */
export function gradientsOf(loss: Value): Gradient[] {
  const { pass } = loss;
  pass.stopRecording();
  const known = new Map([[loss, pass.scalar(1)]]);
  for (const { output, inputs, rule, addsEarlier } of pass.tape.toReversed()) {
    const dy = known.get(output);
    if (!dy) continue;
    // An input that an operation takes twice gets its earlier gradient once.
    const isFirst = (input: Value | undefined, at: number): boolean => inputs.indexOf(input) === at;
    const earlier = inputs.map((input, at) => (input && isFirst(input, at) ? known.get(input) : undefined));
    for (const [at, term] of rule(dy, earlier).entries()) {
      const input = inputs[at];
      if (!input?.learns || !term) continue;
      const rest = addsEarlier && isFirst(input, at) ? undefined : known.get(input);
      known.set(input, rest ? add(rest, term) : term);
    }
  }
  const reached = pass.leaves.flatMap((leaf) => {
    const value = known.get(leaf.value);
    return value ? { ...leaf, value } : [];
  });
  return [...groupBy(reached, ({ weight }) => weight).values()].map(merged);
}
