import { afterAll, expect, test } from "vitest";
import { InputError } from "../../src/base/errors.js";
import { mean } from "../../src/base/lists.js";
import { DEFAULT_ENCODER, type EncoderOptions, encoderStatus, openEncoder } from "../../src/encoder/index.js";
import { cached } from "../../src/encoder/running/recent-vectors.js";
import { readPosts } from "../../src/posts/index.js";
import { dot } from "../../src/tensor/tensor.js";
import { demoFile, largestGap, tinyModel } from "./support.js";

const inputs = [...(await readPosts(demoFile("train"))), { text: "" }, { text: "word ".repeat(100_000) }];
const miniLm = await openEncoder(DEFAULT_ENCODER);
const together = await miniLm.encode(inputs);
afterAll(miniLm.close);

async function encodeWith(source: string, options: EncoderOptions, some = inputs.slice(0, 20)) {
  const encoder = await openEncoder(source, options);
  return encoder.encode(some).finally(encoder.close);
}

test("an int8 vector is the same to the bit, alone or among others, on any number of threads", async () => {
  expect(miniLm.precision).toBe("int8");
  for (const at of [0, 7, 50, inputs.length - 2]) expect(await miniLm.encode([inputs[at]])).toEqual([together[at]]);
  for (const threads of [1, 8]) expect(await encodeWith(DEFAULT_ENCODER, { threads })).toEqual(together.slice(0, 20));
});

test("int8 stays close to float32", async () => {
  for (const [at, { vector }] of (await encodeWith(DEFAULT_ENCODER, { precision: "float32" })).entries()) {
    const other = together[at].vector;
    expect(dot(vector, other) / Math.sqrt(dot(vector, vector) * dot(other, other))).toBeGreaterThan(0.99);
  }
});

test("a long post is cut, and keeps its closing separator", () => {
  expect(together.at(-1)?.ids).toHaveLength(256);
  expect(together.at(-1)?.ids.at(-1)).toBe(together[0].ids.at(-1));
});

test("a chosen layer gives a vector for each token", async () => {
  const tokensAt = async (layer?: number) => (await encodeWith(tinyModel("bert"), { output: "tokens", layer }))[0];
  const [first, second] = [await tokensAt(1), await tokensAt(2)];
  expect(first.vector).toHaveLength(first.ids.length * 16);
  expect(largestGap(first.vector, second.vector)).toBeGreaterThan(0.1);
  expect(await tokensAt()).toEqual(second);
  await expect(tokensAt(3)).rejects.toThrow(InputError);
});

test("a summary is the mean and the maximum over tokens, at the middle layer and the last", async () => {
  const first = async (options: EncoderOptions) =>
    (await encodeWith(tinyModel("bert"), options, [inputs[0]]))[0].vector;
  const layers = [await first({ output: "tokens", layer: 1 }), await first({ output: "tokens", layer: 2 })];
  const columns = layers.flatMap((tokens) =>
    Array.from({ length: 16 }, (_, i) => [...tokens].filter((_, at) => at % 16 === i)),
  );
  const unit = (values: number[]): number[] => values.map((value) => value / Math.hypot(...values));
  const expected = [columns.map(mean), columns.map((column) => Math.max(...column))].flatMap(unit);
  expect(largestGap(await first({ output: "summary" }), expected)).toBeLessThan(1e-6);
});

test("the cache encodes each distinct input once, also across calls that overlap", async () => {
  const asked: string[] = [];
  const { vectors } = cached({
    ...miniLm,
    encode(some) {
      asked.push(...some.map(({ text }) => text));
      return miniLm.encode(some);
    },
  });
  const [a, b, c] = inputs;
  const results = await Promise.all([vectors([a, b, a]), vectors([b, c])]);
  expect(results.flat()).toEqual([0, 1, 0, 1, 2].map((at) => together[at].vector));
  expect(asked).toEqual([a.text, b.text, c.text]);
});

test("the status finds the runtime and the downloaded encoder", async () => {
  expect(await encoderStatus()).toMatchObject({
    runtime: { backend: "native", instructionSet: expect.any(String) },
    cached: true,
    remedy: undefined,
  });
});
