// Installs the package into empty folders, as its users do. Only one install compiles, since that takes the longest.
import { copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { scratchPaths, tinyModel } from "../encoder/support.js";
import { ENGINE_EXAMPLE, execute, ROOT } from "./support.ts";

const path = scratchPaths();
const packed = await execute(["npm", "pack", "--silent", "--pack-destination", path()]);
const TARBALL = path(packed.stdout.trim());
const NO_COMPILER = { CXX: "false" };

/** What `npm run` sets would carry this checkout's settings along. */
const OUTSIDE = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_(package|lifecycle|config_(local_prefix|allow_scripts))/.test(name))
    .map((name) => [name, undefined]),
);

async function install(name, args, env) {
  const cwd = path(name);
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), "{}");
  const inside = (...command) => execute(command, { cwd, env: { ...OUTSIDE, ...env }, timeout: 500_000 });
  const { stderr } = await inside("npm", "install", "--prefer-offline", ...args);
  expect(stderr).not.toMatch(/EBADENGINE/);

  copyFileSync(join(ROOT, "test/package/consumer.mts"), join(cwd, "consumer.mts"));
  const strict = ["--strict", "--noUncheckedIndexedAccess", "--exactOptionalPropertyTypes", "--skipLibCheck", "false"];
  await inside(join(ROOT, "node_modules/.bin/tsc"), "--noEmit", "--module", "nodenext", ...strict, "consumer.mts");

  copyFileSync(join(cwd, "node_modules/stancegraph/examples/engine.js"), join(cwd, "engine.mjs"));
  expect((await inside("node", "engine.mjs")).stdout.trim()).toBe(ENGINE_EXAMPLE);
  return {
    cwd,
    has: (dependency) => existsSync(join(cwd, "node_modules", dependency)),
    stancegraph: (...command) => inside("node_modules/.bin/stancegraph", ...command),
  };
}

test.concurrent("a plain install from a git URL works, is small, and runs no installer that downloads", async () => {
  const { cwd, has, stancegraph } = await install("git", [`git+${pathToFileURL(ROOT).href.replace(/\/$/, "")}`]);
  expect(["onnxruntime-node", "onnxruntime-web", "@huggingface/transformers", "sharp"].filter(has)).toEqual([]);
  const { packages } = JSON.parse(readFileSync(join(cwd, "package-lock.json"), "utf8"));
  const scripted = Object.keys(packages).filter((name) => packages[name].hasInstallScript);
  // Ours compiles, and the others only choose among the binaries that came from the registry.
  expect(scripted.sort()).toEqual(["msgpackr-extract", "stancegraph", "webgpu"].map((name) => `node_modules/${name}`));
  expect(1024 * Number.parseInt((await execute(["du", "-sk", join(cwd, "node_modules")])).stdout, 10)).toBeLessThan(
    280e6,
  );
  expect((await stancegraph("doctor")).stdout).toMatch(/^native +ok.*^runtime +ok/ms);
  expect((await stancegraph("demo")).stdout).toMatch(/The report on this sample/);
});

test.concurrent("a plain install of the tarball works with no compiler, and says what it lacks", async () => {
  const { cwd, stancegraph } = await install("tarball", [TARBALL], NO_COMPILER);
  const { stdout, stderr } = await stancegraph("demo");
  expect(stdout).toMatch(/The report on this sample/);
  expect(stderr.match(/much slower/g)).toHaveLength(1);
  expect((await stancegraph("doctor")).stdout).toMatch(/^native +missing .*npm run build:addon/m);

  const encoder = join(cwd, "onnx-only");
  cpSync(tinyModel("roberta"), encoder, { recursive: true });
  cpSync(tinyModel("onnx"), join(encoder, "onnx"), { recursive: true });
  rmSync(join(encoder, "model.safetensors"));
  const labelled = "node_modules/stancegraph/examples/demo/train.csv";
  await expect(
    stancegraph("train", labelled, "--preset", "fast", "--encoder", encoder, "--out", "model"),
  ).rejects.toMatchObject({ code: 1, stderr: expect.stringContaining("npm install @huggingface/transformers") });
});
