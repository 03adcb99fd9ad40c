import { readFileSync } from "node:fs";
import { LINK_MODELS, type LinkModel } from "../link-models.js";
import { packagePath } from "../package-path.js";

/** The shared pieces in shaders/ that each kernel needs, besides `tasks` and `forms`. */
const PIECES = {
  screen: [],
  tiled: ["tails", "heads", "tile"],
  mirrored: ["tails", "heads", "tile"],
  gather: ["sums"],
  keys: ["tails", "columns"],
  merge: ["columns"],
  scan: ["tails", "columns"],
  search: ["tails", "heads", "columns", "column-sums", "sums"],
  "search-own": ["tails", "heads", "columns", "column-sums"],
  "look-up": ["tails", "heads", "columns", "sums"],
  totals: [],
  "lower-heads": ["tails", "heads", "planes"],
  "lower-tails": ["tails", "planes"],
  score: ["planes", "panel-scores"],
  "top-k": ["planes", "panel-scores", "heaps"],
  rank: ["heaps"],
};

export interface Kernel {
  name: keyof typeof PIECES;
  model: LinkModel;
  /** Threads a workgroup. */
  lanes: number;
  /** Heads a thread. */
  rows: number;
}

export function kernelOf(name: Kernel["name"], model: LinkModel, lanes = 128, rows = 1): Kernel {
  return { name, model, lanes, rows };
}

export function kernelKey({ name, model, lanes, rows }: Kernel): string {
  return `${name} ${model} ${lanes}×${rows}`;
}

export function kernelSource({ name, model, lanes, rows }: Kernel): string {
  const constants = `const MODEL = ${LINK_MODELS.indexOf(model)}u; const LANES = ${lanes}u; const ROWS = ${rows}u;`;
  const files = ["tasks", "forms", ...PIECES[name], name];
  return [constants, ...files.map((file) => readFileSync(packagePath(`shaders/${file}.wgsl`), "utf8"))].join("\n");
}
