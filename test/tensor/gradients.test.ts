import { describe, expect, test } from "vitest";
import { mean } from "../../src/base/lists.js";
import { seeded } from "../../src/base/random.js";
import { LINK_MODELS, postWidth, relationWidth } from "../../src/engine/link-models.js";
import { LINK_SCORES } from "../../src/systems/lacrscore/link-score.js";
import { type Batch, differentiate } from "../../src/tensor/differentiate.js";
import { dropout, dropoutFeeds } from "../../src/tensor/dropout.js";
import { Graph, type Value } from "../../src/tensor/graph.js";
import { crossEntropy, dense, gelu, layerNorm, softmax } from "../../src/tensor/layers.js";
import { ANY } from "../../src/tensor/onnx.js";
import * as ops from "../../src/tensor/ops.js";
import { openSession } from "../../src/tensor/runtime.js";
import { randomTensor, zeros } from "../../src/tensor/tensor.js";
import { denseGradients } from "./support.js";

const STEP = 1e-3;

interface Case {
  shapes: Record<string, number[]>;
  build(parameters: Record<string, Value>): Value;
  batch?: Batch;
}

const indices = (...values: number[]) => ({ data: Int32Array.from(values), dims: [values.length] });
const unary = (build: (x: Value) => Value): Case => ({ shapes: { x: [3, 4] }, build: ({ x }) => build(x) });
const binary = (build: (a: Value, b: Value) => Value, a: number[], b: number[]): Case => ({
  shapes: { a, b },
  build: (p) => build(p.a, p.b),
});

const CASES: Record<string, Case> = {
  "add, broadcast both ways": binary(ops.add, [2, 1, 4], [3, 1]),
  subtract: binary(ops.subtract, [4], [3, 4]),
  multiply: binary(ops.multiply, [2, 3, 4], [2, 1, 1]),
  matmul: binary((a, b) => ops.matmul(a, ops.transpose(b)), [2, 3, 4], [2, 5, 4]),
  concat: binary(ops.concat, [3, 2], [3, 4]),
  crossEntropy: binary(crossEntropy, [4, 3], [4, 3]),
  abs: unary(ops.abs),
  relu: unary(ops.relu),
  sin: unary(ops.sin),
  cos: unary(ops.cos),
  tanh: unary(ops.tanh),
  sigmoid: unary(ops.sigmoid),
  leakyRelu: unary((x) => ops.leakyRelu(x, 0.2)),
  "sqrt and reciprocal": unary((x) => ops.reciprocal(ops.sqrt(ops.add(ops.abs(x), ops.scalarLike(x, 0.5))))),
  "dampGradient, letting all through": unary((x) => ops.dampGradient(x, ops.scalarLike(x, 1))),
  unflatten: binary((a, b) => ops.multiply(ops.unflatten(a, b), b), [6, 4], [2, 3, 1]),
  gelu: unary(gelu),
  softmax: unary(softmax),
  sum: unary((x) => ops.sum(x, 0)),
  slice: unary((x) => ops.slice(x, 1, 3)),
  "a value used twice": unary((x) => ops.multiply(ops.unsqueeze(x, 1), x)),
  layerNorm: { shapes: { x: [3, 5], w: [5], b: [5] }, build: ({ x, w, b }) => layerNorm(x, w, b, 1e-5) },
  dense: {
    shapes: { x: [3, 4], "l.weight": [2, 4], "l.bias": [2] },
    build: ({ x }) => dense(x, { "l.weight": zeros(2, 4), "l.bias": zeros(2) }, "l"),
  },
  pickRows: {
    ...unary((x) => ops.pickRows(x, x.graph.indices("to", [3]), x.graph.indices("from", [3]))),
    batch: { feeds: { to: indices(2, -1, 0), from: indices(2, -1, 0) } },
  },
  "table rows that repeat": {
    shapes: { table: [3, 2] },
    build: (p) => ops.tanh(p.table),
    batch: { feeds: {}, rows: { table: [2, 0, 2] } },
  },
};
for (const model of LINK_MODELS) {
  CASES[`the link score of ${model}`] = {
    shapes: { posts: [2, 3, postWidth(model, 4)], relation: [2, 1, relationWidth(model, 4)], core: [4, 4, 4] },
    build: ({ posts, relation, core }) => LINK_SCORES[model](posts, relation, () => core),
  };
}

describe("gradients match finite differences", () => {
  test.each(Object.entries(CASES))("%s", async (name, { shapes, build, batch = { feeds: {} } }) => {
    const [graph, random] = [new Graph(), seeded(name)];
    const entries = Object.entries(shapes);
    const weights = Object.fromEntries(entries.map(([key, dims]) => [key, randomTensor(dims, 0.7, random)]));
    const result = build(Object.fromEntries(entries.map(([key, dims]) => [key, graph.parameter(key, dims)])));
    const mix = graph.constant(
      randomTensor(
        result.dims.map((dim) => (dim === ANY ? 2 : dim)),
        1,
        random,
      ),
    );
    const model = await differentiate(ops.sumAll(ops.multiply(result, mix)), { threads: 1 });

    const gradients = denseGradients(weights, (await model.run(weights, batch)).gradients);
    for (const [key, { data }] of Object.entries(weights)) {
      for (const [at, value] of data.entries()) {
        const lossAt = async (moved: number): Promise<number> =>
          (await model.run({ ...weights, [key]: { ...weights[key], data: data.with(at, moved) } }, batch)).loss;
        const slope = ((await lossAt(value + STEP)) - (await lossAt(value - STEP))) / (2 * STEP);
        expect(Math.abs(gradients[key].data[at] - slope), `${key}[${at}]`).toBeLessThan(0.01);
      }
    }
    await model.close();
  });
});

test("dropout drops its share, keeps the mean, and differs from use to use", async () => {
  const graph = new Graph();
  const [drop, x] = [dropout(graph, "drop", 0.25, 64), graph.input("x", [ANY, ANY])];
  for (const name of ["first", "second"]) graph.onnx.output(name, drop(x).name);
  const session = await openSession(graph.onnx.toBytes());
  const ones = { data: new Float32Array(500 * 40).fill(1), dims: [500, 40] };
  const { first, second } = await session.run({ x: ones, ...dropoutFeeds("drop", 500, seeded(1)) });
  expect(mean([...first.data].map((value) => Number(value === 0)))).toBeCloseTo(0.25, 1);
  expect(mean([...first.data])).toBeCloseTo(1, 1);
  expect(mean([...first.data].map((value, at) => Number(value === 0 && second.data[at] === 0)))).toBeCloseTo(0.0625, 1);
});
