// What the scripts share. They run before anything is installed, so they use Node alone.
import { spawnSync } from "node:child_process";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "..");

/**
 * Runs a program, with its output on standard error, and says whether it succeeded.
 * @param {string[]} command
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 * @returns {boolean}
 */
export function succeeds([program, ...args], options = {}) {
  // On Windows, npm's programs are batch files.
  const shell = process.platform === "win32";
  return spawnSync(program, args, { cwd: ROOT, stdio: ["inherit", 2, 2], shell, ...options }).status === 0;
}

/**
 * Runs a program, and ends this script if it fails.
 * @param {string[]} command
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 */
export function run(command, options) {
  if (succeeds(command, options)) return;
  console.error(`Failed: ${command.join(" ")}`);
  process.exit(1);
}
