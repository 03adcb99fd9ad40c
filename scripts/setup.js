// Installs and builds what `npm start` and `npm test` lack.
import { statSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./run.js";

/** @param {string} path */
const changed = (path) => statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changed("node_modules/.package-lock.json") < changed("package-lock.json")) {
  // Installing also builds. ONNX Runtime would otherwise download CUDA libraries that are never used.
  run(["npm", "ci", "--include=dev"], { env: { ...process.env, ONNXRUNTIME_NODE_INSTALL: "skip" } });
} else {
  run(["tsc"]);
  run(["node", "scripts/build-addon.js", "--optional"]);
}
