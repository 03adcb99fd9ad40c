// Layers whose gradients are written by hand, in fewer passes over memory than their parts would take.
import type { Value } from "./graph.js";
import type { OnnxWriter } from "./onnx.js";
import { multiply, scale, sumAll } from "./ops.js";
import { dot, rowOf, type Weights } from "./tensor.js";

function sumRows(onnx: OnnxWriter, x: string): string {
  return onnx.op("ReduceSum", [x, onnx.integers(0)], { keepdims: 0 });
}

function reduceLast(onnx: OnnxWriter, type: "ReduceSum" | "ReduceMean", x: string): string {
  return onnx.op(type, [x, onnx.integers(-1)]);
}

/** The linear layer under `name`, as parameters. `x` is rows × inputs; the weight is outputs × inputs, as in PyTorch. */
export function dense(x: Value, weights: Weights, name: string): Value {
  const { onnx } = x.graph;
  const [weight, bias] = [`${name}.weight`, `${name}.bias`].map((part) => x.graph.parameter(part, weights[part].dims));
  return x.graph.record(
    onnx.op("Gemm", [x.name, weight.name, bias.name], { transB: 1 }),
    [x.dims[0], weight.dims[0]],
    [x, (dy) => onnx.op("Gemm", [dy, weight.name])],
    [weight, (dy) => onnx.op("Gemm", [dy, x.name], { transA: 1 })],
    [bias, (dy) => sumRows(onnx, dy)],
  );
}

/** The same layer on one vector, outside any graph. */
export function applyDense(x: Float32Array, weights: Weights, name: string): Float32Array {
  const weight = weights[`${name}.weight`];
  return weights[`${name}.bias`].data.map((bias, output) => bias + dot(x, rowOf(weight, output)));
}

/** Normalises each row of a matrix. */
export function layerNorm(x: Value, weight: Value, bias: Value, epsilon: number): Value {
  const { onnx } = x.graph;
  const times = (a: string, b: string): string => onnx.op("Mul", [a, b]);
  const minus = (a: string, b: string): string => onnx.op("Sub", [a, b]);
  const [y, mean, inverseDeviation] = onnx.opWithOutputs(3, "LayerNormalization", [x.name, weight.name, bias.name], {
    epsilon: { float: epsilon },
  });
  // Written once for each gradient that needs it: ONNX Runtime merges the copies.
  const normalised = (): string => times(minus(x.name, mean), inverseDeviation);
  const pullX = (dy: string): string => {
    const [d, unit] = [times(dy, weight.name), normalised()];
    const centred = minus(d, reduceLast(onnx, "ReduceMean", d));
    return times(minus(centred, times(unit, reduceLast(onnx, "ReduceMean", times(d, unit)))), inverseDeviation);
  };
  return x.graph.record(
    y,
    x.dims,
    [x, pullX],
    [weight, (dy) => sumRows(onnx, times(dy, normalised()))],
    [bias, (dy) => sumRows(onnx, dy)],
  );
}

/** x Φ(x), whose derivative is Φ(x) + x φ(x). */
export function gelu(x: Value): Value {
  const { onnx } = x.graph;
  const times = (a: string, b: string): string => onnx.op("Mul", [a, b]);
  const u = times(x.name, onnx.scalar(Math.SQRT1_2));
  const cdf = onnx.op("Add", [times(onnx.op("Erf", [u]), onnx.scalar(0.5)), onnx.scalar(0.5)]);
  const pull = (dy: string): string => {
    const density = onnx.op("Exp", [onnx.op("Sub", [onnx.scalar(-0.5 * Math.log(2 * Math.PI)), times(u, u)])]);
    return times(dy, onnx.op("Add", [cdf, times(x.name, density)]));
  };
  return x.graph.record(times(x.name, cdf), x.dims, [x, pull]);
}

/** Over the last axis. */
export function softmax(x: Value): Value {
  const { onnx } = x.graph;
  const y = onnx.op("Softmax", [x.name]);
  const pull = (dy: string): string =>
    onnx.op("Mul", [y, onnx.op("Sub", [dy, reduceLast(onnx, "ReduceSum", onnx.op("Mul", [dy, y]))])]);
  return x.graph.record(y, x.dims, [x, pull]);
}

function logSoftmax(x: Value): Value {
  const { onnx } = x.graph;
  const y = onnx.op("LogSoftmax", [x.name]);
  const pull = (dy: string): string =>
    onnx.op("Sub", [dy, onnx.op("Mul", [onnx.op("Exp", [y]), reduceLast(onnx, "ReduceSum", dy)])]);
  return x.graph.record(y, x.dims, [x, pull]);
}

/** `targets` holds each example's weight at its class, and zeros elsewhere. */
export function crossEntropy(logits: Value, targets: Value): Value {
  return scale(sumAll(multiply(logSoftmax(logits), targets)), -1);
}
