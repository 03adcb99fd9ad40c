import { readFile, writeFile } from "node:fs/promises";
import { expect, test } from "vitest";
import { InputError } from "../../src/base/errors.js";
import { seeded } from "../../src/base/random.js";
import { readSafetensors, writeSafetensors } from "../../src/tensor/safetensors.js";
import { bytesOf, randomTensor, zeros } from "../../src/tensor/tensor.js";
import { scratchPaths } from "../encoder/support.js";

const path = scratchPaths();
const content = { weights: { a: randomTensor([3, 5], 1, seeded(1)), empty: zeros(0, 4) }, metadata: { note: "é" } };

test("what is written reads back the same", async () => {
  await writeSafetensors(path("same"), content);
  expect(await readSafetensors(path("same"))).toEqual(content);
});

test("16-bit floats and integers are widened", async () => {
  const header = JSON.stringify({
    half: { dtype: "F16", shape: [3], data_offsets: [0, 6] },
    brain: { dtype: "BF16", shape: [2], data_offsets: [6, 10] },
    ids: { dtype: "I16", shape: [1], data_offsets: [10, 12] },
  });
  const numbers = Uint16Array.of(0x3c00, 0xc100, 0x0001, 0x3f80, 0xc020, 7);
  await writeFile(path("half"), [bytesOf(BigUint64Array.of(BigInt(header.length))), header, bytesOf(numbers)]);
  expect((await readSafetensors(path("half"))).weights).toEqual({
    half: { data: Float32Array.of(1, -2.5, 2 ** -24), dims: [3] },
    brain: { data: Float32Array.of(1, -2.5), dims: [2] },
    ids: { data: Float32Array.of(7), dims: [1] },
  });
});

test("a file that is cut short, or is a Git LFS pointer, is refused by name", async () => {
  await writeSafetensors(path("whole"), content);
  await writeFile(path("cut"), (await readFile(path("whole"))).subarray(0, -4));
  await writeFile(path("pointer"), "version https://git-lfs.github.com/spec/v1\n");
  await expect(readSafetensors(path("cut"))).rejects.toThrow(/cut is damaged: it ends early/);
  await expect(readSafetensors(path("pointer"))).rejects.toThrow(InputError);
});
