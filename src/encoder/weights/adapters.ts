// Low-rank adapters (Hu et al., 2021): a layer's matrix stays as it is, and `up` × `down` is learned on top of it.
import { existsSync } from "node:fs";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { InputError } from "../../base/errors.js";
import type { Random } from "../../base/random.js";
import { randomTensor, type Weights, zeros } from "../../tensor/tensor.js";
import { readJson } from "../hub/files.js";

/** An adapted encoder's folder holds these two. The second names its base, a folder beside it. */
export const ADAPTERS = "adapters.safetensors";
const POINTER = "base.json";

const RANK = 16;
/** Queries and keys get none, which keeps DeBERTa's tables of distances constant. */
const SCORING = /\.(query|key|q|k)(_proj)?$/;

/** `down` is rank × inputs, and `up` outputs × rank. */
export function adapterNames(layer: string): [down: string, up: string] {
  return [`${layer}.down`, `${layer}.up`];
}

/** For linear layers of these dims. They start by adding nothing. */
export function newAdapters(layers: [name: string, dims: readonly number[]][], random: Random): Weights {
  const adapters: Weights = {};
  for (const [layer, [outputs, inputs]] of layers.filter(([name]) => !SCORING.test(name))) {
    const [down, up] = adapterNames(layer);
    adapters[down] = randomTensor([RANK, inputs], inputs ** -0.5, random);
    adapters[up] = zeros(outputs, RANK);
  }
  return adapters;
}

export function isAdapted(folder: string): boolean {
  return existsSync(join(folder, ADAPTERS));
}

/** The folder that has an encoder's config, tokenizer and whole weights: its base's if it is adapted, or else its own. */
export async function baseOf(folder: string): Promise<string> {
  if (!isAdapted(folder)) return folder;
  const { base } = await readJson<{ base: string }>(folder, POINTER);
  if (/^\w[\w-]*$/.test(base) && existsSync(join(folder, "..", base))) return join(folder, "..", base);
  throw new InputError(
    `${folder} holds adapters alone, and needs the folder ${base} beside it. "stancegraph export" writes a whole encoder.`,
  );
}

/** `base` must lie beside `to`. */
export async function copyAdapters(from: string, to: string, base: string): Promise<void> {
  await mkdir(to, { recursive: true });
  await copyFile(join(from, ADAPTERS), join(to, ADAPTERS));
  await writeFile(join(to, POINTER), `${JSON.stringify({ base: basename(base) })}\n`);
}
