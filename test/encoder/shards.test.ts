import { cpSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { encoderDigest } from "../../src/encoder/hub/digest.js";
import { copyEncoder } from "../../src/encoder/hub/files.js";
import { locateEncoder, locateTunable } from "../../src/encoder/hub/locate.js";
import { openEncoder } from "../../src/encoder/index.js";
import { SHARDS, shardedModel } from "./sharded-model.js";
import { scratchPaths, tinyModel, weightsOf } from "./support.js";

const path = scratchPaths();
vi.stubEnv("STANCEGRAPH_CACHE", path("cache"));
afterAll(() => vi.unstubAllEnvs());

test("shards give the vectors of the one file, and so does a copy of them", async () => {
  await copyEncoder(await locateTunable(await shardedModel(path("whole"))), path("copy"));
  const vectors = [];
  for (const folder of [tinyModel("bert"), path("whole"), path("copy")]) {
    const encoder = await openEncoder(folder, { threads: 1 });
    vectors.push(await encoder.encode([{ text: "Bike lanes are safe." }]).finally(encoder.close));
  }
  expect(vectors.slice(1)).toEqual([vectors[0], vectors[0]]);
});

test("the digest covers the last shard", async () => {
  const folder = await shardedModel(path("changed"));
  const before = await encoderDigest(folder);
  writeFileSync(join(folder, SHARDS[1]), " ", { flag: "a" });
  expect(await encoderDigest(folder)).not.toBe(before);
});

test("shards beside a bare vocabulary are converted with it", async () => {
  const folder = await shardedModel(path("older"));
  rmSync(join(folder, "tokenizer.json"));
  cpSync(join(tinyModel("older"), "uncased"), folder, { recursive: true });
  const converted = await locateEncoder(folder);
  expect(readdirSync(converted)).toEqual(expect.arrayContaining(SHARDS));
  expect(await weightsOf(converted)).toEqual(await weightsOf(tinyModel("bert")));
});

test("a missing shard is named", async () => {
  const folder = await shardedModel(path("short"));
  rmSync(join(folder, SHARDS[1]));
  await expect(locateEncoder(folder)).rejects.toThrow(`lacks ${SHARDS[1]}`);
});

test("an index that points outside its folder is refused", async () => {
  const folder = await shardedModel(path("outside"));
  renameSync(join(folder, SHARDS[0]), path(SHARDS[0]));
  writeFileSync(join(folder, "model.safetensors.index.json"), JSON.stringify({ weight_map: { a: `../${SHARDS[0]}` } }));
  await expect(locateEncoder(folder)).rejects.toThrow(/of the same folder/);
});
