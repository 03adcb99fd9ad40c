import type { OnnxWriter } from "../tensor/onnx.js";
import type { Tensor } from "../tensor/tensor.js";

/** Prepares `x` once, then multiplies it by any number of weights (outputs × inputs, as PyTorch keeps them). */
export type Product = (onnx: OnnxWriter, x: string) => (weight: Tensor) => string;

export const float32Product: Product = (onnx, x) => (weight) =>
  onnx.op("MatMul", [x, onnx.op("Transpose", [onnx.constant(weight)])]);

/**
 * One scale for each output. Without VNNI, x86 adds two neighbouring products in 16 bits and saturates in silence, so
 * the scale also keeps the sum of two neighbours within 128. Every processor then gets the same integers.
 */
function quantise({ data, dims: [outputs, inputs] }: Tensor): { integers: Tensor<Int8Array>; scales: Tensor } {
  const [integers, scales] = [new Int8Array(data.length), new Float32Array(outputs)];
  for (let output = 0; output < outputs; output++) {
    const row = data.subarray(output * inputs, (output + 1) * inputs);
    let largest = 1e-12;
    for (let i = 0; i < inputs; i += 2) {
      const neighbour = i + 1 < inputs ? row[i + 1] : 0;
      largest = Math.max(largest, Math.abs(row[i]), Math.abs(neighbour), Math.abs(row[i] + neighbour));
    }
    const factor = 127 / largest;
    scales[output] = 1 / factor;
    for (let i = 0; i < inputs; i++) integers[i * outputs + output] = Math.floor(row[i] * factor + 0.5);
  }
  return { integers: { data: integers, dims: [inputs, outputs] }, scales: { data: scales, dims: [outputs] } };
}

/** Int8 with one scale for each token. One scale for the whole batch would make a post depend on its batch mates. */
export const int8Product: Product = (onnx, x) => {
  const largest = onnx.op("ReduceMax", [onnx.op("Abs", [x]), onnx.integers(-1)]);
  const range = onnx.op("Max", [largest, onnx.scalar(1e-12)]);
  const [step, zero] = [onnx.scalar(1 / 127), onnx.constant({ data: Uint8Array.of(128), dims: [] })];
  const bytes = onnx.op("QuantizeLinear", [onnx.op("Mul", [x, onnx.op("Reciprocal", [range])]), step, zero]);
  return (weight) => {
    const { integers, scales } = quantise(weight);
    const inputs = [bytes, onnx.constant(integers), step, onnx.constant(scales), zero];
    return onnx.op("Mul", [onnx.op("com.microsoft.MatMulIntegerToFloat", inputs), range]);
  };
};
