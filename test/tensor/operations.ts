// The table of operations. Sizes are awkward on purpose: they fill no vector, tile, group or block.
import { seeded } from "../../src/base/random.js";
import * as ops from "../../src/tensor/ops/index.js";
import { randomTensor } from "../../src/tensor/tensor.js";

const BY_NAME = { ...ops };
const positive = (x) => ops.shift(ops.multiply(x, x), 0.5);
/** Away from zero, where a kink would spoil finite differences. */
const OFF_ZERO = { moved: (x) => x + 0.2 * Math.sign(x) };
const LENGTHS = [1, 17, 5, 70];
const TOKENS = 93;

function attention(name, lengths, heads, width, options = {}, queries = undefined) {
  const tokens = lengths.reduce((a, b) => a + b);
  const shapes = [queries ?? tokens, tokens, tokens].map((rows) => [rows, heads * width]);
  if (options.reach) shapes.push([2 * options.reach - 1, 2 * heads * width]);
  return [name, shapes, (q, k, v, distances) => ops.attend(q, k, v, { lengths, heads, distances, ...options })];
}

function linear(name, rows, inputs, outputs, { extras, gelu } = {}) {
  const matrix = randomTensor([outputs, inputs], inputs ** -0.5, seeded(name));
  const shapes = [[rows, inputs], ...(extras ? [[outputs], [rows, outputs]] : [])];
  const apply = (x, bias, addend) => ops.linear(x, ops.pack(x.pass.input(matrix), true), { bias, addend, gelu });
  return [name, shapes, apply, { packs: true }];
}

/** Each has a name, its inputs' dims, and the operation. */
export const OPERATIONS = [
  ...["sin", "cos", "tanh", "sigmoid", "exp", "gelu"].map((name) => [name, [[7, 19]], BY_NAME[name]]),
  ...["abs", "relu"].map((name) => [name, [[7, 19]], BY_NAME[name], OFF_ZERO]),
  ...["sqrt", "log", "reciprocal"].map((name) => [name, [[7, 19]], (x) => BY_NAME[name](positive(x))]),
  ["leakyRelu", [[33]], (x) => ops.leakyRelu(x, 0.2), OFF_ZERO],
  ["gelu of many, far from zero", [[301, 233]], (x) => ops.gelu(ops.scale(x, 3))],
  ...["add", "subtract", "multiply"].flatMap((name) => [
    [
      name,
      [
        [3, 1037],
        [3, 1037],
      ],
      BY_NAME[name],
    ],
    [
      `${name} with broadcasting`,
      [
        [2, 5, 1, 3],
        [7, 3],
      ],
      BY_NAME[name],
    ],
  ]),
  ["multiply by itself", [[5, 3]], (x) => ops.multiply(x, x)],
  [
    "multiply by a column",
    [
      [5, 37],
      [5, 1],
    ],
    ops.multiply,
  ],
  ["dropout", [[9, 31]], (x) => ops.dropout(x, 0.3, 12345678)],

  ["transpose and reshape", [[2, 5, 7]], (x) => ops.reshape(ops.transpose(x), [-1, 10])],
  ["unsqueeze and expand", [[3, 5]], (x) => ops.expand(ops.unsqueeze(x, 1), [2, 3, 4, 5])],
  ["slice", [[3, 2, 37]], (x) => ops.slice(x, 5, 22)],
  [
    "concat",
    [
      [5, 3],
      [5, 1],
      [18, 5],
    ],
    (a, b, c) => ops.concat(a, b, ops.transpose(c)),
  ],
  ...[0, 1, 2].map((axis) => [`sum over axis ${axis}`, [[5, 21, 67]], (x) => ops.sum(x, axis)]),
  ["sum of a tall matrix", [[517, 131]], (x) => ops.sum(x, 0)],
  ["sumAll", [[4099]], (x) => ops.sumAll(positive(x))],

  [
    "matmul",
    [
      [7, 19],
      [19, 5],
    ],
    ops.matmul,
  ],
  [
    "matmul of one number",
    [
      [1, 1],
      [1, 1],
    ],
    ops.matmul,
  ],
  ["matmul of stacks, with a bias", [[3, 5, 9], [3, 9, 35], [35]], ops.matmul],
  [
    "matmul with a column added",
    [
      [5, 9],
      [9, 21],
      [5, 1],
    ],
    ops.matmul,
  ],
  ["matmul by itself", [[6, 6]], (x) => ops.matmul(x, x, x)],
  [
    "matmul of slices",
    [
      [9, 30],
      [7, 40],
    ],
    (a, b) => ops.matmul(ops.slice(a, 3, 10), ops.slice(b, 1, 38)),
  ],
  [
    "matmul of repeated rows",
    [
      [1, 9],
      [9, 1],
    ],
    (a, b) => ops.matmul(ops.expand(a, [4, 9]), ops.expand(b, [9, 18])),
  ],
  [
    "matmul of large transposes",
    [
      [389, 201],
      [135, 389],
    ],
    (a, b) => ops.matmul(ops.transpose(a), ops.transpose(b)),
  ],
  [
    "matmul of a tall matrix",
    [
      [397, 17],
      [17, 50],
      [397, 50],
    ],
    ops.matmul,
  ],
  linear("linear", 7, 19, 5),
  linear("linear of one row", 1, 131, 403, { extras: true }),
  linear("linear with a bias and an addend", 199, 259, 71, { extras: true }),
  linear("linear with GELU", 13, 390, 131, { extras: true, gelu: true }),

  [
    "linear layers of one input",
    [[29, 40]],
    (x) => {
      const matrices = [7, 7, 7, 7, 3].map((outputs, at) =>
        ops.pack(x.pass.input(randomTensor([outputs, 40], 0.2, seeded(at))), true),
      );
      return ops.concat(...matrices.map((matrix) => ops.linear(x, matrix)));
    },
    { packs: true },
  ],

  ["gather", [[6, 2, 19]], (x) => ops.gather(x, [4, 0, ops.NO_ROW, 4, 5, 4, ops.NO_ROW])],
  ["gather with no repeats", [[6, 3]], (x) => ops.gather(x, [3, 1])],
  ...["sum", "mean"].map((kind) => [`pool by ${kind}`, [[TOKENS, 21]], (x) => ops.pool(x, LENGTHS, kind)]),
  ["pool by max", [[6, 21]], (x) => ops.pool(x, [1, 3, 2], "max"), { step: 1e-3 }],
  ["layerNorm", [[5, 71], [71], [71]], (x, gain, bias) => ops.layerNorm(x, 1e-5, gain, bias)],
  ["layerNorm with no gain, far from zero", [[3, 7]], (x) => ops.layerNorm(ops.shift(x, 9), 1e-5)],
  ["toUnit", [[3, 37]], ops.toUnit],
  ["softmax", [[2, 3, 37]], ops.softmax],
  ["logSoftmax of large scores", [[4, 3]], (x) => ops.logSoftmax(ops.scale(x, 100)), { step: 1e-3 }],
  [
    "crossEntropy",
    [
      [5, 3],
      [5, 3],
    ],
    (x, targets) => ops.crossEntropy(x, positive(targets)),
  ],

  [
    "rotate",
    [[TOKENS, 50]],
    (x) => ops.rotate(ops.slice(x, 2, 38), x.pass.input(ops.rotaryTurns(70, 18, 1e4)), LENGTHS),
  ],
  attention("attention", LENGTHS, 2, 5),
  attention("attention with wide heads", [33, 3], 3, 64),
  attention("attention for one query", LENGTHS, 2, 24, {}, LENGTHS.length),
  attention("causal attention", LENGTHS, 1, 7, { after: 0 }),
  attention("attention in a window", LENGTHS, 1, 7, { before: 4, after: 4 }),
  attention("attention with dropout", [9, 20], 2, 7, { rate: 0.25, seed: 7 }),
  attention("attention with distances", LENGTHS, 2, 5, { reach: 70 }),
  attention("attention with distances and wide heads", [35, 2, 16], 2, 40, { reach: 47, factor: 0.08 }),
  attention("attention with distances, for one query", [3, 21], 2, 9, { reach: 30 }, 2),
  [
    "attention on slices of one matrix",
    [[12, 30]],
    (x) => ops.attend(...[0, 10, 20].map((at) => ops.slice(x, at, at + 10)), { lengths: [5, 7], heads: 2 }),
  ],
];
