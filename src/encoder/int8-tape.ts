// Backpropagation on the addon. A matrix that does not learn is quantised once, so both passes through it run in int8,
// and it needs no gradient of its own. Only the adapters' thin products are float32.
import type { Layers } from "../device/addon.js";
import type { Gradient } from "../tensor/differentiate.js";
import { addInto, rowOf, type Tensor, transposed, type Weights } from "../tensor/tensor.js";
import { type Allocate, int8Operations, matrixIn, normInput, type Operations, reusingByName } from "./int8-steps.js";
import { packMatrix } from "./quantise.js";
import type { Transformer } from "./transformer.js";
import { adapterNames, adapterOf } from "./tuning/adapters.js";

/** The name of the memory for an adapter's matrix that is used at once. */
const THIN = "thin";

/** One forward pass, which remembers its way back. */
export interface Tape extends Operations {
  /**
   * The adapters' gradients, from that of an output. They end the use of every tensor that the tape gave, and the next
   * tape writes over them.
   */
  back(output: Tensor, gradient: Tensor): Gradient[];
}

/** Gives a new tape for each step. `weights` has the float32 matrices and the adapters, which may change between steps. */
export function int8Tapes(transformer: Transformer, layers: Layers): (weights: Weights) => Tape {
  const byName = reusingByName();
  /** By the number of columns. */
  const spare: Record<number, ArrayBufferLike[]> = {};
  const turned: Record<string, Uint8Array> = {};
  const turn = (x: Tensor, name: string): Tensor => transposed(x, byName(name, x.dims[1], x.dims[0]));

  return (weights) => {
    const [pulls, gradients] = [[] as [output: Tensor, pull: (terms: Tensor[]) => void][], [] as Gradient[]];
    /** For each tensor that an adapter feeds, the terms of its gradient. */
    const termsOf = new Map<Tensor, Tensor[]>();
    const lent = new Set<Tensor>();
    let recording = false;

    function borrow(rows: number, columns: number): Tensor {
      const matrix = matrixIn(spare[columns]?.pop(), rows, columns);
      lent.add(matrix);
      return matrix;
    }
    const like = ({ dims }: Tensor): Tensor => borrow(dims[0], dims[1]);
    function giveBack(matrix: Tensor): void {
      spare[matrix.dims[1]] ??= [];
      if (lent.delete(matrix)) spare[matrix.dims[1]].push(matrix.data.buffer);
    }
    // Below the first adapter, nothing need be kept.
    const allocate: Allocate = (name, rows, columns) =>
      recording ? borrow(rows, columns) : byName(name, rows, columns);
    const plain = int8Operations(transformer, layers, allocate);

    const learns = (x: Tensor): boolean => termsOf.has(x);
    const send = (x: Tensor, gradient: Tensor): unknown => termsOf.get(x)?.push(gradient);
    function record(output: Tensor, inputs: Tensor[] | "always", pull: (terms: Tensor[]) => void): Tensor {
      if (inputs !== "always" && !inputs.some(learns)) return output;
      termsOf.set(output, []);
      pulls.push([output, pull]);
      return output;
    }

    function product(a: Tensor, b: Tensor): Tensor {
      const out = borrow(a.dims[0], b.dims[1]);
      layers.multiply(a, b, out, false);
      return out;
    }

    function outerProducts(wide: Tensor, narrow: Tensor, name: string): Tensor {
      const out = byName(name, wide.dims[1], narrow.dims[1]);
      layers.sumOuterProducts(wide, narrow, out);
      return out;
    }

    function throughMatrix(x: Tensor, layer: string, dy: Tensor): Tensor | undefined {
      if (!learns(x)) return undefined;
      turned[layer] ??= packMatrix(transposed(weights[`${layer}.weight`]), new Float32Array(x.dims[1]));
      const dx = like(x);
      layers.linear(dy, turned[layer], false, dx);
      send(x, dx);
      return dx;
    }

    // Only a norm's output is read twice, so a linear layer's gradient has one term.
    function linear(x: Tensor, layer: string, into: string): Tensor {
      const [y, adapter] = [plain.linear(x, layer, into), adapterOf(weights, layer)];
      if (!adapter) return record(y, [x], ([dy]) => throughMatrix(x, layer, dy));
      const [[down, up], names] = [adapter, adapterNames(layer)];
      const low = product(x, turn(down, THIN));
      layers.multiply(low, turn(up, THIN), y, true);
      return record(y, "always", ([dy]) => {
        const [dLow, dx] = [product(dy, up), throughMatrix(x, layer, dy)];
        if (dx) layers.multiply(dLow, down, dx, true);
        const ofAdapter = [turn(outerProducts(x, dLow, THIN), names[0]), outerProducts(dy, low, names[1])];
        for (const [at, { data }] of ofAdapter.entries()) gradients.push({ parameter: names[at], offset: 0, data });
      });
    }

    return {
      linear(x, layer, into, gelu) {
        recording ||= adapterOf(weights, layer) !== undefined;
        if (!recording) return plain.linear(x, layer, into, gelu);
        const y = linear(x, layer, into);
        if (!gelu) return y;
        const activated = like(y);
        layers.activate(y, activated);
        return record(activated, [y], ([dy]) => {
          layers.activateBack(y, dy);
          send(y, dy);
        });
      },
      normalise: (terms, norm) =>
        record(plain.normalise(terms, norm), terms, (dys) => {
          const dx = like(terms[0]);
          layers.normaliseBack(normInput(transformer, terms, norm), dys, dx);
          for (const term of terms) send(term, dx);
        }),
      attend(attention) {
        const inputs = [attention.queries, attention.keys, attention.values];
        return record(plain.attend(attention), inputs, ([dy]) => {
          const dxs = inputs.map(like);
          layers.attendBack(attention, dy, dxs[0], dxs[1], dxs[2]);
          for (const [at, x] of inputs.entries()) send(x, dxs[at]);
        });
      },
      take: (x, rows) =>
        record(plain.take(x, rows), [x], (dys) => {
          const dx = like(x);
          dx.data.fill(0);
          for (const dy of dys) for (const [at, row] of rows.entries()) addInto(rowOf(dx, row), rowOf(dy, at));
          send(x, dx);
        }),
      back(output, gradient) {
        send(output, gradient);
        for (const [y, pull] of pulls.toReversed()) {
          // Its readers are done, so its memory can hold the gradients of what came before it.
          giveBack(y);
          pull(termsOf.get(y) as Tensor[]);
        }
        for (const matrix of lent) giveBack(matrix);
        return gradients;
      },
    };
  };
}
