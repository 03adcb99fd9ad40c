import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";
import { openStored } from "../../src/encoder/weights/stored.js";
import { readWeights } from "../../src/encoder/weights/write.js";

export const TINY_MODELS = ["bert", "roberta", "xlm-roberta", "deberta-v2", "modernbert", "bart"];

/** The folder of a tiny random inference model, which `fixtures/make.py` wrote. */
export function tinyModel(kind: string): string {
  return fileURLToPath(new URL(`fixtures/${kind}`, import.meta.url));
}

export async function withStored(folder, work) {
  const stored = await openStored(folder);
  return work(stored).finally(stored.close);
}

/** All that an encoder uses, under our names, with any adapters added in. */
export function weightsOf(folder) {
  return withStored(folder, (stored) => readWeights(stored, [...stored.uses.keys()]));
}

export function demoFile(name: "train" | "test"): string {
  return fileURLToPath(new URL(`../../examples/demo/${name}.csv`, import.meta.url));
}

/** Gives paths in a folder that goes when the file's tests are done. */
export function scratchPaths(): (...parts: string[]) => string {
  const folder = mkdtempSync(join(tmpdir(), "stancegraph-test-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return (...parts) => join(folder, ...parts);
}

export function largestGap(a: ArrayLike<number>, b: ArrayLike<number>): number {
  if (a.length !== b.length) return Infinity;
  return Array.from(a).reduce((gap, value, at) => Math.max(gap, Math.abs(value - b[at])), 0);
}
