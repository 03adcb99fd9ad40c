import { checkShapes, type Value } from "../pass.js";
import type { Memory } from "../program.js";
import type { Weights } from "../tensor.js";
import { add, gelu } from "./elementwise.js";
import { compact, detach, expand, reshape, sameDims, sum, transpose, unsqueeze, widthOf } from "./views.js";

const plus = (a: Value, b?: Value): Value => (b ? add(a, b) : a);

/** a × b + addend, in float32. They are matrices, or stacks of equally many. */
export function matmul(a: Value, b: Value, given?: Value): Value {
  const fit = a.dims.length <= 3 && sameDims(b.dims.slice(0, -1), [...a.dims.slice(0, -2), widthOf(a)]);
  checkShapes(fit, "a product", a, b);
  const out = a.pass.empty(a.dims.with(-1, widthOf(b)));
  const addend = given && expand(given, out.dims);
  const stacked = (x: Value): Value => (x.dims.length === 2 ? unsqueeze(detach(x), 0) : x);
  a.pass.emit({ kernel: "matmul", out: stacked(out), a: stacked(a), b: stacked(b), addend: addend && stacked(addend) });

  /** The gradient of a transposed view is made transposed too, so that its source gets a compact one. */
  function gradientOf(x: Value, left: Value, right: Value, earlier?: Value): Value | undefined {
    if (!x.learns) return undefined;
    if (x.strides.at(-1) === 1) return matmul(left, right, earlier);
    return transpose(matmul(transpose(right), transpose(left), earlier && transpose(earlier)));
  }
  return a.pass.record(
    out,
    [a, b, addend],
    (dy, earlier) => [
      gradientOf(a, dy, transpose(b), earlier[0]),
      gradientOf(b, transpose(a), dy, earlier[1]),
      plus(dy, earlier[2]),
    ],
    true,
  );
}

/** The linear layer under `name`, on the last axis. Its weight is outputs × inputs, as in PyTorch, and its bias is optional. */
export function dense(x: Value, weights: Weights, name: string): Value {
  const [weight, bias] = [weights[`${name}.weight`], weights[`${name}.bias`]].map((one) => one && x.pass.weight(one));
  const y = matmul(x.dims.length === 2 ? x : reshape(x, [-1, widthOf(x)]), transpose(weight), bias);
  return x.dims.length === 2 ? y : reshape(y, x.dims.with(-1, widthOf(y)));
}

/** A matrix that never changes, in the form that its back end multiplies fastest. */
export interface Packed {
  /** Outputs × inputs. */
  dims: readonly number[];
  memory: Memory;
  /** For the way back. */
  transposed?: Packed;
}

export function pack(matrix: Value, passesGradients = false): Packed {
  const { pass, dims } = matrix;
  const out = pass.empty([pass.backend.packedSize(dims[0], dims[1])], "kept");
  pass.emit({ kernel: "pack", out, matrix });
  return { dims, memory: out.memory, transposed: passesGradients ? pack(transpose(matrix)) : undefined };
}

export interface LinearOptions {
  bias?: Value;
  /** Added before the activation. */
  addend?: Value;
  gelu?: boolean;
}

/** x × matrixᵀ in the back end's precision, with all its options in the same pass over memory. */
export function linear(x: Value, matrix: Packed, options: LinearOptions = {}): Value {
  const { pass } = x;
  const { bias, addend } = options;
  // The way back needs the numbers from before the activation.
  if (options.gelu && pass.records(x, bias, addend)) return gelu(linear(x, matrix, { bias, addend }));
  const [outputs, inputs] = matrix.dims;
  const out = pass.empty([x.dims[0], outputs]);
  const fit = sameDims(x.dims, [x.dims[0], inputs]) && sameDims(bias?.dims ?? [outputs], [outputs]);
  checkShapes(fit && sameDims(addend?.dims ?? out.dims, out.dims), "a linear layer", x, matrix, bias, addend);
  pass.emit({
    kernel: "linear",
    out,
    x: compact(detach(x)),
    packed: pass.valueOf(matrix.memory, [matrix.memory.size]),
    bias,
    addend: addend && compact(detach(addend)),
    gelu: options.gelu ?? false,
  });
  return pass.record(
    out,
    [x, bias, addend],
    (dy, earlier) => [
      x.learns ? linear(dy, matrix.transposed as Packed, { addend: earlier[0] }) : undefined,
      bias?.learns ? plus(reshape(sum(dy, 0), bias.dims), earlier[1]) : undefined,
      plus(dy, earlier[2]),
    ],
    true,
  );
}
