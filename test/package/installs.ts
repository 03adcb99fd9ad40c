// Installs the package into empty folders, as its users do. Only one install compiles, since that takes the longest.
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, expect, test } from "vitest";
import { scratchPaths, tinyModel } from "../encoder/support.js";
import { ENGINE_EXAMPLE, execute, ROOT } from "./support.ts";

const path = scratchPaths();
const packed = await execute(["npm", "pack", "--silent", "--pack-destination", path()]);
const TARBALL = path(packed.stdout.trim());
const NO_COMPILER = { CXX: "false" };

// ONNX Runtime's installer takes its proxy from these variables, and npm does not.
const firewall = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
await once(firewall, "listening");
afterAll(() => firewall.close());
const proxy = `http://127.0.0.1:${firewall.address().port}`;
const FIREWALLED = { GLOBAL_AGENT_HTTP_PROXY: proxy, GLOBAL_AGENT_HTTPS_PROXY: proxy };

/** What `npm run` sets would carry this checkout's settings along. */
const OUTSIDE = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^(npm_(package|lifecycle|config_(local_prefix|allow_scripts))|ONNXRUNTIME_)/.test(name))
    .map((name) => [name, undefined]),
);

async function install(name, args, env) {
  const cwd = path(name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), "{}");
  const inside = (...command) =>
    execute(command, { cwd, env: { ...OUTSIDE, ...FIREWALLED, ...env }, timeout: 500_000 });
  const { stderr } = await inside("npm", "install", "--prefer-offline", ...args);
  expect(stderr).not.toMatch(/EBADENGINE/);

  copyFileSync(join(ROOT, "test/package/consumer.mts"), join(cwd, "consumer.mts"));
  const strict = ["--strict", "--noUncheckedIndexedAccess", "--exactOptionalPropertyTypes", "--skipLibCheck", "false"];
  await inside(join(ROOT, "node_modules/.bin/tsc"), "--noEmit", "--module", "nodenext", ...strict, "consumer.mts");

  copyFileSync(join(cwd, "node_modules/stancegraph/examples/engine.js"), join(cwd, "engine.mjs"));
  expect((await inside("node", "engine.mjs")).stdout.trim()).toBe(ENGINE_EXAMPLE);
  return {
    has: (dependency) => existsSync(join(cwd, "node_modules", dependency)),
    stancegraph: (...command) => inside("node_modules/.bin/stancegraph", ...command),
  };
}

test.concurrent("a plain install from a git URL works behind a firewall", async () => {
  const { has, stancegraph } = await install("git", [`git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`]);
  // Only here does the installer download, so only here does the spare copy serve.
  if (process.platform === "linux" && process.arch === "x64") expect(has("onnxruntime-node")).toBe(false);
  expect((await stancegraph("doctor")).stdout).toMatch(/^native +ok.*^ONNX Runtime +ok/ms);
  expect((await stancegraph("demo")).stdout).toMatch(/The report on this sample/);
});

test.concurrent("a plain install of the tarball works with no compiler, and says once that it is slower", async () => {
  const { stancegraph } = await install("tarball", [TARBALL], NO_COMPILER);
  const { stdout, stderr } = await stancegraph("demo");
  expect(stdout).toMatch(/The report on this sample/);
  expect(stderr.match(/much slower/g)).toHaveLength(1);
  expect((await stancegraph("doctor")).stdout).toMatch(/^native +missing .*npm run build:addon/m);
});

test.concurrent("the engine can be installed without the encoder, which then says how to add it", async () => {
  const { has, stancegraph } = await install("engine", ["--omit=optional", TARBALL], NO_COMPILER);
  const packages = ["onnxruntime-node", "onnxruntime-web", "@huggingface/transformers", "sharp", "webgpu"];
  expect(packages.filter(has)).toEqual(["webgpu"]);
  const labelled = "node_modules/stancegraph/examples/demo/train.csv";
  await expect(
    stancegraph("train", labelled, "--preset", "fast", "--encoder", tinyModel("bert"), "--out", "model"),
  ).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining("ONNXRUNTIME_NODE_INSTALL=skip npm install") });
});
