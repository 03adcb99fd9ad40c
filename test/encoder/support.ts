import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll } from "vitest";

export const TINY_MODELS = ["bert", "roberta", "xlm-roberta", "deberta-v2", "bart"];

/** The folder of a tiny random inference model, which `fixtures/make.py` wrote. */
export function tinyModel(kind: string): string {
  return fileURLToPath(new URL(`fixtures/${kind}`, import.meta.url));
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
