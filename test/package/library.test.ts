// The library as a guest in someone else's process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { train } from "../../src/index.js";
import { demoFile, scratchPaths, tinyModel } from "../encoder/support.js";
import { hasWebGpu } from "../engine/helpers.ts";
import { ENGINE_EXAMPLE, inWorker, node, ROOT, run } from "./support.ts";

const path = scratchPaths();
const post = { id: "1", claim: "", text: "Mask up, it protects others." };
const model = await train(demoFile("train"), { preset: "fast", encoder: tinyModel("bert"), out: path("model") });
post.claim = model.claims[0];
const [row] = await model.predict([post]).finally(model.close);

const ENTRY = join(ROOT, "dist/index.js");

/** An expression that prints the post's row, from the library at `entry`. */
const predict = (entry) => `import("${entry}").then(async ({ loadModel }) => {
  const model = await loadModel("${path("model")}");
  console.log(JSON.stringify((await model.predict([${JSON.stringify(post)}]))[0]));
  await model.close();
})`;
const rowsIn = (output) => output.split("\n").map((line) => JSON.parse(line));

test("it works from CommonJS, and leaves no listeners on the process", async () => {
  const code = `
    const listeners = () => process.eventNames().map((name) => String(name) + process.listenerCount(name)).join();
    process.stdout, process.stderr;
    const before = listeners();
    ${predict("stancegraph")}.then(() => require("node:assert").equal(listeners(), before));`;
  expect(rowsIn(await node(["--input-type=commonjs", "-e", code]))).toEqual([row]);
});

test("it works in a worker and on the main thread at once", async () => {
  const code = inWorker(`await ${predict(`file://${ENTRY}`)};`, `await ${predict("stancegraph")};`);
  expect(rowsIn(await run(code))).toEqual([row, row]);
});

test("two copies of the package work in one process", async () => {
  for (const part of ["package.json", "dist", "shaders", "build/Release/stancegraph.node"]) {
    cpSync(join(ROOT, part), path("copy", part), { recursive: true });
  }
  symlinkSync(join(ROOT, "node_modules"), path("copy/node_modules"));
  const code = `await Promise.all([${predict("stancegraph")}, ${predict(path("copy/dist/index.js"))}]);`;
  expect(rowsIn(await run(code))).toEqual([row, row]);
});

test("a worker that is ended while it trains holds its folder no longer", async () => {
  const training = (more) => `(await import("file://${ENTRY}")).train("${demoFile("train")}", {
    system: "classifier", encoder: "${tinyModel("bert")}", out: "${path("pool")}", ${more} })`;
  const inside = `const { parentPort } = await import("node:worker_threads");
    await ${training("epochs: 5000, onProgress: () => parentPort.postMessage(1)")};`;
  const then = `await new Promise((resolve) => worker.once("message", resolve));
    await ${training("epochs: 1")}.catch(({ name }) => console.log(name));
    await worker.terminate();
    console.log((await ${training("epochs: 1")}).task);`;
  expect(await run(inWorker(inside, then))).toBe("ResourceError\nstance");
});

test("without the addon a model gives the same row, and says once why it is slow", async () => {
  const code = `
    const { loadModel, loadNliModel } = await import("stancegraph");
    const warnings = [];
    const options = { precision: "float32", onWarning: (message) => warnings.push(message) };
    await (await loadNliModel({ ...options, encoder: "${tinyModel("bert")}" })).close();
    const withoutEngine = warnings.length;
    const model = await loadModel("${path("model")}", options);
    const [{ probabilities }] = await model.predict([${JSON.stringify(post)}]).finally(model.close);
    console.log(JSON.stringify({ accept: probabilities.accept, withoutEngine, warnings }));`;
  const { accept } = JSON.parse(await run(code));
  expect(JSON.parse(await run(code, { STANCEGRAPH_ADDON: path("none.node") }))).toEqual({
    accept: expect.closeTo(accept, 4),
    withoutEngine: 1,
    warnings: [expect.stringMatching(/npm run build:addon.*much slower/s)],
  });
});

test("the engine imports only its own files and Node's", async () => {
  const hook = `export async function resolve(...[specifier, context, next]) {
    const found = await next(specifier, context);
    if (!/^node:|dist.(base|device|engine)./.test(found.url)) throw new Error("The engine imported " + found.url);
    return found;
  }`;
  const code = `
    (await import("node:module")).register("data:text/javascript,${encodeURIComponent(hook)}");
    console.log((await (await import("stancegraph/engine")).createEngine()).backend);
    await import("stancegraph").catch(({ message }) => console.log(message));`;
  expect(await run(code)).toMatch(/^native\nThe engine imported .*dist.index.js$/);
});

test.each([["native", 10_000, 100], ["js", 10_000, 100], ...(hasWebGpu ? [["webgpu", 400, 4]] : [])])(
  "%s does not grow over %i calls or %i rounds of open and close",
  async (backend, ...counts) => {
    const { calls, rounds } = JSON.parse(await node(["--expose-gc", "test/package/memory.js", backend, ...counts]));
    // Compiled code accounts for some. Resident memory also moves with the collector's and the allocator's reserves.
    expect(Math.max(calls.heap, rounds.heap)).toBeLessThan(600e3);
    expect(Math.max(calls.rss, rounds.rss)).toBeLessThan(64e6);
  },
);

test("closed encoders' weights do not pile up", async () => {
  const code = `
    import { DEFAULT_ENCODER } from "${ROOT}dist/encoder/hub/names.js";
    import { openEncoder } from "${ROOT}dist/encoder/index.js";
    const resident = [];
    while (resident.length < 6) {
      const encoder = await openEncoder(DEFAULT_ENCODER);
      await encoder.encode([{ text: "Mask up." }]).finally(encoder.close);
      resident.push(process.memoryUsage.rss());
    }
    console.log(Math.max(...resident) - resident[0]);`;
  // Each round reads 91 MB of weights.
  expect(Number(await run(code))).toBeLessThan(250e6);
});

test("the engine's example gives each post the stance of its neighbours", async () => {
  expect(await node(["examples/engine.js"])).toBe(ENGINE_EXAMPLE);
});

test("the server's example answers, refuses bad input, and ends on SIGTERM", async () => {
  const server = spawn(process.execPath, ["examples/server.js", path("model"), "0"], { cwd: ROOT });
  onTestFinished(() => void server.kill("SIGKILL"));
  const address = String(await once(server.stdout, "data")).trim();
  const ask = (query) => fetch(`${address}/stance?${new URLSearchParams(query)}`);
  expect(await (await ask(post)).json()).toEqual(row);
  expect((await ask({ claim: post.claim })).status).toBe(400);
  server.kill("SIGTERM");
  expect(await once(server, "exit")).toEqual([0, null]);
});
