import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { hasWebGpu } from "./helpers.ts";

const dist = new URL("../../dist/engine/", import.meta.url);
const IMPORTS = `
  import { createEngine } from "${dist}index.js";
  import { randomGraph } from "${dist}random-graph.js";`;

/** Runs a module in a fresh process. It rejects unless that ends by itself, with code 0. */
async function run(code, env = {}) {
  const options = { env: { ...process.env, ...env }, timeout: 60_000 };
  return (await promisify(execFile)(process.execPath, ["--input-type=module", "-e", code], options)).stdout.trim();
}

const inWorker = (code, then = "") => `
  import { Worker } from "node:worker_threads";
  const worker = new Worker(new URL("data:text/javascript," + encodeURIComponent(${JSON.stringify(code)})), { execArgv: [] });
  ${then}`;

const use = (backend) => `${IMPORTS}
  const engine = await createEngine({ backend: "${backend}" });
  const graph = randomGraph({ model: "transe", unknown: 3000, known: 10 });
  const { accept } = await (await engine.prepare(graph)).acs(graph.unknown, { method: "tiled" });
  console.log(accept.length);`;

const endless = `engine.acs(randomGraph({ model: "transe", dim: 2, unknown: 3e6, known: 9 }), { method: "tiled" });`;

describe.each(hasWebGpu ? ["native", "webgpu"] : ["native"])("a process that uses %s", (backend) => {
  test.each([
    ["closed", `${use(backend)} await engine.close();`],
    ["left open", use(backend)],
    ["closed in a worker", inWorker(`${use(backend)} await engine.close();`)],
    ["left open in a worker", inWorker(use(backend))],
    ["told to exit during a call", `${use(backend)} ${endless} setTimeout(() => process.exit(0), 500);`],
  ])("ends cleanly: %s", async (_, code) => {
    expect(await run(code)).toBe("3000");
  });
});

test("a worker can be terminated during a native call", async () => {
  const code = `${use("native")} ${endless} (await import("node:worker_threads")).parentPort.postMessage("");`;
  await run(inWorker(code, `worker.on("message", () => setTimeout(() => worker.terminate(), 300));`));
});

test.runIf(process.platform === "linux")("with no adapter, webgpu says why and auto does not mind", async () => {
  const code = `${IMPORTS}
    await createEngine({ backend: "webgpu" }).catch((error) => console.log(error.name, error.message));
    const engine = await createEngine({ threads: 1 });
    await engine.acs(randomGraph({ model: "transms", unknown: 36000, known: 9 }), { method: "tiled" });
    console.log(engine.backend);`;
  expect(await run(code, { VK_DRIVER_FILES: "/no/such/driver.json" })).toMatch(/^BackendError .*no adapter.*\nnative$/);
});
