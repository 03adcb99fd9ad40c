// Starts a Redis on loopback for tests and benchmarks. Where none is installed, conda-forge's or else Debian's is
// fetched into .cache, and nothing outside that folder is changed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { withLock } from "../dist/base/lock.js";
import { fromConda, fromDebian } from "./fetch.js";
import { ROOT } from "./run.js";

const CACHE = join(ROOT, ".cache");
const CONDA = join(CACHE, "redis");
const DEBIAN = join(CACHE, "redis-debian");
const DEBIAN_PACKAGES = ["redis-server", "redis-tools", "libjemalloc2", "liblzf1", "libatomic1"];

/** @returns {{ program: string, env: NodeJS.ProcessEnv }} */
function findRedis() {
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(CONDA, "bin"), join(DEBIAN, "usr/bin")];
  const find = () => folders.map((folder) => join(folder, "redis-server")).find(existsSync);
  const program = find() ?? ((fromConda(CONDA, ["redis-server"]) || fromDebian(DEBIAN, DEBIAN_PACKAGES)) && find());
  if (!program) throw new Error("There is no redis-server, and none could be fetched. Install Redis or micromamba.");
  if (!program.startsWith(DEBIAN)) return { program, env: process.env };
  const libraries = readdirSync(join(DEBIAN, "usr/lib")).map((name) => join(DEBIAN, "usr/lib", name));
  return { program, env: { ...process.env, LD_LIBRARY_PATH: libraries.join(delimiter) } };
}

/** @returns {Promise<number>} */
export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}

/**
 * It saves nothing, so one that is killed and started on the same port has lost all its jobs. `more` adds settings.
 * @param {{ port?: number, password?: string, more?: string[] }} [options]
 */
export async function startRedis({ port, password, more = [] } = {}) {
  // Test files run side by side, and only one may fetch it.
  mkdirSync(CACHE, { recursive: true });
  const { program, env } = await withLock({ folder: CACHE, name: "redis" }, async () => findRedis());
  port ??= await freePort();
  const settings = ["--bind", "127.0.0.1", "--port", String(port), "--save", "", "--requirepass", password ?? ""];
  const server = spawn(program, [...settings, ...more], { env, cwd: ROOT, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(server, "exit");
  let log = "";
  await new Promise((resolve, reject) => {
    server.stdout.on("data", (text) => {
      log += text;
      if (log.includes("Ready to accept connections")) resolve(undefined);
    });
    exited.then(() => reject(new Error(`Redis did not start:\n${log}`)), reject);
  });
  const kill = async () => {
    server.kill("SIGKILL");
    await exited;
  };
  return { url: `redis://127.0.0.1:${port}`, port, kill };
}
