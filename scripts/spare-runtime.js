// ONNX Runtime's package holds all that the encoders need. But on Linux x64 its `postinstall` downloads CUDA libraries,
// and where that fails, npm deletes the package. npm runs every `install` before any `postinstall`, so this can keep
// the files first, for src/tensor/runtime.ts. They are hard links, and cost nothing while the package stays.
import { copyFileSync, existsSync, linkSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { ROOT } from "./run.js";

const NAME = "onnxruntime-node";
const SPARE = join(ROOT, "build/spare", NAME);
const NEEDED = /^(package\.json|dist\/.+\.js|bin\/[^/]+\/linux\/x64\/.+)$/;

/** @param {string} folder */
function keep(folder) {
  rmSync(SPARE, { recursive: true, force: true });
  for (const path of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    if (!NEEDED.test(path)) continue;
    const [from, to] = [join(folder, path), join(SPARE, path)];
    mkdirSync(dirname(to), { recursive: true });
    try {
      linkSync(from, to);
    } catch {
      copyFileSync(from, to);
    }
  }
}

// An install for the engine alone has nothing to keep.
const places = createRequire(import.meta.url).resolve.paths(NAME) ?? [];
const installed = places.map((place) => join(place, NAME)).find((place) => existsSync(join(place, "package.json")));
if (installed && process.platform === "linux" && process.arch === "x64") keep(installed);
