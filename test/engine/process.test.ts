import { describe, expect, test } from "vitest";
import { inWorker, run } from "../package/support.ts";
import { hasWebGpu, IMPORTS } from "./helpers.ts";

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

test.runIf(process.platform === "linux")("with no adapter, webgpu says why and auto warns once", async () => {
  const code = `${IMPORTS}
    await createEngine({ backend: "webgpu" }).catch((error) => console.log(error.name, error.message));
    const engine = await createEngine({ threads: 1 });
    const graph = randomGraph({ model: "transms", unknown: 36000, known: 9 });
    await Promise.all([1, 2].map(() => engine.acs(graph, { method: "tiled" })));
    console.log(engine.backend, engine.warnings.length, engine.warnings[0]);`;
  expect(await run(code, { VK_DRIVER_FILES: "/no/such/driver.json" })).toMatch(
    /^BackendError .*no adapter.*\nnative 1 No GPU.*slower/,
  );
});
