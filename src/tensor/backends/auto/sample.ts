// A small step of training that uses every kernel, to tell whether a back end is right.
import { seeded } from "../../../base/random.js";
import { AdamW } from "../../adamw.js";
import * as ops from "../../ops/index.js";
import { Pass, type Value } from "../../pass.js";
import type { Backend } from "../../program.js";
import { randomTensor, type Tensor, type Weights, zeros } from "../../tensor.js";

/** They fill more than one tile of any size, and no tile evenly. */
const LENGTHS = [37, 5, 70, 21];
const WIDTH = 128;
const INNER = 288;
const WORDS = 50;
const LEARNING = {
  table: [WORDS, WIDTH],
  gain: [WIDTH],
  bias: [INNER],
  distances: [139, 2 * WIDTH],
  whole: [WIDTH, WIDTH],
  down: [16, INNER],
  up: [WIDTH, 16],
};

function draw(name: string, dims: number[]): Tensor {
  return randomTensor(dims, dims.length > 1 ? dims[1] ** -0.5 : 1, seeded("sample", name));
}

function layer(pass: Pass, weights: Weights): Value {
  const weight = (name: keyof typeof LEARNING): Value => pass.weight(weights[name]);
  const packed = (name: string, dims: number[]): ops.Packed => ops.pack(pass.input(draw(name, dims)), true);
  const ids = ops.byToken(LENGTHS, (place, sequence) => (7 * place + sequence) % WORDS);
  const halves = Int32Array.from({ length: WIDTH / 2 }, (_, at) => 0xb0003000 + 0x00110007 * at);
  const shift = ops.widen(pass.input({ data: halves, dims: [halves.length] }), [WIDTH], "F16");
  const x = ops.layerNorm(ops.lookUp(pass, weights.table, ids), 1e-5, weight("gain"), shift);

  const keys = ops.matmul(x, ops.transpose(weight("whole")));
  const near = ops.attend(x, keys, x, { lengths: LENGTHS, heads: 2, distances: weight("distances") });
  const turned = ops.rotate(near, pass.input(ops.rotaryTurns(70, 32, 1e4)), LENGTHS);
  const mixed = ops.attend(turned, keys, near, {
    lengths: LENGTHS,
    heads: 4,
    before: 20,
    after: 20,
    rate: 0.1,
    seed: 1,
  });

  const inner = ops.linear(ops.dropout(mixed, 0.1, 2), packed("in", [INNER, WIDTH]), {
    bias: weight("bias"),
    gelu: true,
  });
  const addend = ops.matmul(ops.matmul(inner, ops.transpose(weight("down"))), ops.transpose(weight("up")));
  return ops.linear(inner, packed("out", [WIDTH, INNER]), { addend });
}

/** The output, and the weights and their moments after one step. The first moments are the gradients. */
export async function sampleResults(backend: Backend): Promise<Float32Array[]> {
  const shapes = Object.entries(LEARNING);
  const weights = Object.fromEntries(shapes.map(([name, dims]) => [name, draw(name, dims)]));
  const pass = new Pass(backend);
  const [output] = await pass.run([layer(pass, weights)]);

  // From second moments of zero, a step would be the gradient's sign, which rounding can turn.
  const moments = Object.fromEntries(shapes.map(([name, dims]) => [`second.${name}`, zeros(...dims)]));
  for (const { data } of Object.values(moments)) data.fill(1e-4);
  const optimiser = new AdamW(backend, weights, moments);
  const lossOf = (own: Pass): Value =>
    ops.sumAll(ops.multiply(ops.tanh(layer(own, weights)), own.input(draw("slopes", [...output.dims]))));
  await optimiser.step(lossOf, { step: 1000, rateOf: () => 1, weightDecay: 0.01, maxNorm: 1 });
  await optimiser.fetch();
  return [output, ...Object.values(weights), ...Object.values(moments)].map(({ data }) => data);
}
