import type { Shader } from "../../device/webgpu/protocol.js";
import { LINK_MODELS, type LinkModel } from "../link-models.js";

/** The shared pieces in shaders/acs that each kernel needs, besides `tasks` and `forms`. */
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

export interface Kernel extends Shader {
  name: keyof typeof PIECES;
  model: LinkModel;
  /** Threads a workgroup. */
  lanes: number;
  /** Heads a thread. */
  rows: number;
}

export function kernelOf(name: Kernel["name"], model: LinkModel, lanes = 128, rows = 1): Kernel {
  const constants = `const MODEL = ${LINK_MODELS.indexOf(model)}u; const LANES = ${lanes}u; const ROWS = ${rows}u;`;
  const files = ["tanh", ...["tasks", "forms", ...PIECES[name], name].map((file) => `acs/${file}`)];
  return { name, model, lanes, rows, key: `${name} ${model} ${lanes}×${rows}`, constants, files };
}
