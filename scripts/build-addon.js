// Builds the native addon with npm's own node-gyp. With --optional a failure is only a warning, since the engine runs
// without the addon.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT, succeeds } from "./run.js";

// For a git URL, npm first installs a clone, only to pack it. The addon is not packed, and is built again afterwards.
if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_local_prefix === ROOT) process.exit(0);

// Most installs of Node carry their headers, which spares node-gyp a download.
const prefix = join(process.execPath, "../..");
const headers = existsSync(join(prefix, "include/node/node_api.h")) ? [`--nodedir=${prefix}`] : [];
const env = { ...process.env, MAKEFLAGS: "--silent" };

if (!succeeds(["node-gyp", "configure", "build", "--jobs=max", "--loglevel=error", ...headers], { env })) {
  console.error("The native addon was not built. It needs GCC 11 or Clang 14 or later, make and Python.");
  process.exitCode = process.argv.includes("--optional") ? 0 : 1;
}
