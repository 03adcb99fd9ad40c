// How fast a back end labels.
import { seeded } from "../../../base/random.js";
import * as ops from "../../ops/index.js";
import { Pass } from "../../pass.js";
import type { Backend } from "../../program.js";
import { randomTensor } from "../../tensor.js";

const LENGTH = 48;
const HEAD_WIDTH = 64;
/** Rates are given for 12 layers, from the time of this many. */
const LAYERS = 2;
const WORDS = 64;

/** Items a second, once `work` is warm. The count grows from `least` until a call takes `enoughMs`, or up to `most`. */
export async function bestRate(
  work: (count: number) => Promise<unknown>,
  { least, most, enoughMs }: Record<"least" | "most" | "enoughMs", number>,
): Promise<number> {
  async function msOf(count: number): Promise<number> {
    const start = performance.now();
    await work(count);
    return performance.now() - start;
  }
  await work(least);
  let count = least;
  let ms = await msOf(count);
  while (ms < enoughMs && count < most) {
    count = Math.min(most, 4 * count);
    ms = await msOf(count);
  }
  // The first call of a size also makes its buffers.
  for (let spent = ms, calls = 1; calls < 2 || (calls < 6 && spent < 2 * enoughMs); calls++) {
    const again = await msOf(count);
    spent += again;
    ms = Math.min(ms, again);
  }
  return (1000 * count) / ms;
}

/** Gives a function that times a back end, in tokens a second, on layers like DeBERTa's. */
export function layerTimer(width = 768): (backend: Backend) => Promise<number> {
  const random = seeded("rate");
  const { data } = randomTensor([4 * width, width], width ** -0.5, random);
  const table = randomTensor([WORDS, width], 1, random);
  const distances = randomTensor([2 * LENGTH - 1, 2 * width], 1, random);

  return async (backend) => {
    const packing = new Pass(backend);
    const numbers = packing.input({ data, dims: [data.length] });
    const packed = (outputs: number, inputs: number): ops.Packed =>
      ops.pack(ops.reshape(ops.slice(numbers, 0, outputs * inputs), [outputs, inputs]));
    const [query, key, value, output] = Array.from({ length: 4 }, () => packed(width, width));
    const expand = packed(4 * width, width);
    const shrink = packed(width, 4 * width);
    await packing.run();

    function program(sequences: number): Promise<unknown> {
      const pass = new Pass(backend);
      const lengths = new Array<number>(sequences).fill(LENGTH);
      const attention = { lengths, heads: width / HEAD_WIDTH, distances: pass.weight(distances) };
      let x = ops.lookUp(
        pass,
        table,
        ops.byToken(lengths, (place, sequence) => (place + sequence) % WORDS),
      );
      for (let at = 0; at < LAYERS; at++) {
        const mixed = ops.attend(ops.linear(x, query), ops.linear(x, key), ops.linear(x, value), attention);
        x = ops.layerNorm(ops.linear(mixed, output, { addend: x }), 1e-5);
        x = ops.layerNorm(ops.linear(ops.linear(x, expand, { gelu: true }), shrink, { addend: x }), 1e-5);
      }
      return pass.run([ops.gather(x, [0])]);
    }
    const { programsAtOnce: length, tokensPerProgram } = backend;
    const work = (sequences: number): Promise<unknown> => Promise.all(Array.from({ length }, () => program(sequences)));
    const rate = await bestRate(work, { least: 1, most: Math.floor(tokensPerProgram / LENGTH), enoughMs: 100 });
    return (rate * length * LENGTH * LAYERS) / 12;
  };
}
