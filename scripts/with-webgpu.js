// Runs a command with a WebGPU adapter. On Linux without one, a software driver is fetched into .cache/vulkan, through
// conda-forge or else apt. Nothing outside that folder is changed. Usage: node scripts/with-webgpu.js COMMAND...
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fromConda, fromDebian } from "./fetch.js";
import { ROOT, succeeds } from "./run.js";

const CACHE = join(ROOT, ".cache/vulkan");

/** @typedef {{ loader: string, manifest: string }} Driver */

/** @returns {Driver | undefined} Mesa's lavapipe. Debian 12's own is too old for Dawn. */
function lavapipe() {
  const prefix = join(CACHE, "lavapipe");
  const manifests = join(prefix, "share/vulkan/icd.d");
  if (!existsSync(manifests) && !fromConda(prefix, ["mesa-lavapipe=26.2.3", "libvulkan-loader"])) return undefined;
  return { loader: join(prefix, "lib/libvulkan.so.1"), manifest: join(manifests, readdirSync(manifests)[0]) };
}

/** @returns {Driver | undefined} SwiftShader, from Debian's Chromium. It is several times slower. */
function swiftShader() {
  const cwd = join(CACHE, "swiftshader");
  const folder = join(cwd, "usr/lib/chromium");
  const driver = { loader: join(folder, "libvulkan.so.1"), manifest: join(folder, "vk_swiftshader_icd.json") };
  return existsSync(driver.manifest) || fromDebian(cwd, ["chromium-common"]) ? driver : undefined;
}

/**
 * @param {Driver} driver
 * @returns {NodeJS.ProcessEnv}
 */
function environmentFor({ loader, manifest }) {
  // The loader gets a folder to itself, so that its neighbours do not replace the system's libraries.
  const folder = `${loader}.alone`;
  if (mkdirSync(folder, { recursive: true })) symlinkSync("../libvulkan.so.1", join(folder, "libvulkan.so.1"));
  const libraries = [folder, process.env.LD_LIBRARY_PATH].filter(Boolean).join(":");
  return { ...process.env, VK_DRIVER_FILES: manifest, LD_LIBRARY_PATH: libraries };
}

/** @param {NodeJS.ProcessEnv} env */
function hasAdapter(env) {
  const probe = 'import("stancegraph/engine").then(({ createEngine }) => createEngine({ backend: "webgpu" }))';
  return succeeds([process.execPath, "-e", probe], { env, stdio: "ignore" });
}

/** @returns {NodeJS.ProcessEnv} */
function findEnvironment() {
  if (process.platform !== "linux" || hasAdapter(process.env)) return process.env;
  for (const fetch of [lavapipe, swiftShader]) {
    const driver = fetch();
    if (driver && hasAdapter(environmentFor(driver))) return environmentFor(driver);
  }
  console.error("No WebGPU adapter, and no software driver could be fetched. Install micromamba, then run this again.");
  return process.env;
}

const [program, ...args] = process.argv.slice(2);
const shell = process.platform === "win32";
process.exitCode = spawnSync(program, args, { env: findEnvironment(), stdio: "inherit", shell }).status ?? 1;
