import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { readPosts, train } from "../../src/index.js";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";

const path = scratchPaths();
setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

function bytesHeld(): number {
  // Buffers are given back by the collection after the one that finds them dead.
  collectGarbage();
  collectGarbage();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

test("a new claim holds a few kilobytes, however long it is and however many posts it borrows", async () => {
  const demo = await readPosts(demoFile("train"));
  const posts = Array.from({ length: 840 }, (_, at) => ({ ...demo[at % demo.length], id: `p${at}` }));
  const model = await train(posts, { preset: "fast", encoder: tinyModel("bert"), maxChain: 4, out: path("model") });
  onTestFinished(model.close);
  async function meet(from: number, count: number) {
    const claims = Array.from({ length: count }, (_, at) => ({ text: `Claim ${from + at} ${"x".repeat(10_000)}` }));
    return (await model.predict([{ id: "1", text: "Mask up." }], { claims }))[0];
  }
  const first = await meet(0, 50);
  const before = bytesHeld();
  await meet(50, 500);
  expect((bytesHeld() - before) / 500).toBeLessThan(5000);
  expect(await meet(0, 1)).toEqual(first);
});
