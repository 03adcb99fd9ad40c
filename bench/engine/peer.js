// Runs peers.py on a graph, and checks that it gives the engine's numbers.
import { execFileSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { postWidth } from "../../dist/engine/index.js";
import { readSafetensors, writeSafetensors } from "../../dist/tensor/safetensors.js";

/** @returns {string} `PYTHON`, or else an environment of the project's own, made on first use. */
function python() {
  if (process.env.PYTHON) return process.env.PYTHON;
  const folder = join(import.meta.dirname, "../../.cache/peers");
  const [program, ready] = [join(folder, "bin/python"), join(folder, "ready")];
  if (!existsSync(ready)) {
    const requirements = join(import.meta.dirname, "requirements.txt");
    execFileSync("python3", ["-m", "venv", folder], { stdio: "inherit" });
    execFileSync(program, ["-m", "pip", "install", "-q", "-r", requirements], { stdio: "inherit" });
    writeFileSync(ready, "");
  }
  return program;
}

/**
 * @param {string} path
 * @param {import("../../dist/engine/index.js").Graph} graph
 */
function saveGraph(path, { model, dim, maxChain, ...arrays }) {
  const width = postWidth(model, dim);
  const tensors = Object.entries(arrays)
    .filter(([, values]) => values)
    .map(([name, values]) => {
      const dims = name === "known" || name === "unknown" ? [values.length / width, width] : [values.length];
      return [name, { data: new Float32Array(values), dims }];
    });
  const metadata = { model, dim: `${dim}`, maxChain: `${maxChain}` };
  return writeSafetensors(path, { weights: Object.fromEntries(tensors), metadata });
}

/**
 * @param {{ peer: string, operation: "acs" | "topk" | "score", device: "cpu" | "cuda" }} run
 * @param {import("../../dist/engine/index.js").Graph} graph
 * @param {Record<string, Float32Array | Float64Array>} ours The numbers that the peer must give too.
 * @returns {Promise<{ name: string, ms: number }>} The peer's fastest form.
 */
export async function timePeer({ peer, operation, device }, graph, ours) {
  const folder = await mkdtemp(join(tmpdir(), "stancegraph-peer-"));
  try {
    const [input, output] = [join(folder, "graph.safetensors"), join(folder, "result.safetensors")];
    await saveGraph(input, graph);
    const env = { CXXFLAGS: "-march=native", ...process.env };
    const command = [join(import.meta.dirname, "peers.py"), input, operation, peer, device, output];
    const printed = execFileSync(python(), command, { env, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
    const { form, ms } = JSON.parse(printed.trim().split("\n").at(-1));
    const { weights } = await readSafetensors(output);
    for (const [name, values] of Object.entries(ours)) {
      const largest = values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
      const theirs = weights[name].data;
      if (!values.every((value, i) => Math.abs(value - theirs[i]) <= 1e-4 * largest)) {
        throw new Error(`${peer} (${form}) and the engine differ on ${name} for ${graph.model} ${operation}`);
      }
    }
    return { name: `${peer} (${form})`, ms };
  } finally {
    await rm(folder, { recursive: true });
  }
}
