import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CONFIG, copyEncoder, SAFETENSORS, SHARD_INDEX, TOKENIZER_FILES } from "../../src/encoder/hub/files.js";
import { readSafetensors, writeSafetensors } from "../../src/tensor/safetensors.js";
import { tinyModel } from "./support.js";

export const SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"];

/** Writes the tiny BERT to `folder` in two shards, as transformers names and lists them. */
export async function shardedModel(folder: string): Promise<string> {
  await copyEncoder(tinyModel("bert"), folder, [CONFIG, ...TOKENIZER_FILES]);
  const weights = Object.entries((await readSafetensors(join(tinyModel("bert"), SAFETENSORS))).weights);
  const places = Object.fromEntries(weights.map(([name], at) => [name, SHARDS[at % 2]]));
  for (const shard of SHARDS) {
    const own = weights.filter(([name]) => places[name] === shard);
    await writeSafetensors(join(folder, shard), { weights: Object.fromEntries(own), metadata: { format: "pt" } });
  }
  await writeFile(join(folder, SHARD_INDEX), JSON.stringify({ metadata: {}, weight_map: places }));
  return folder;
}
