import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Runs a program. It rejects unless that ends by itself, with code 0. */
export function execute([program, ...args], { env = {}, cwd = ROOT, timeout = 100_000 } = {}) {
  return promisify(execFile)(program, args, { env: { ...process.env, ...env }, cwd, timeout });
}

/** Runs Node and gives its output. The library prints nothing, so standard error must stay empty. */
export async function node(args, options = {}) {
  const { stdout, stderr } = await execute([process.execPath, ...args], options);
  expect(stderr).toBe("");
  return stdout.trim();
}

/** Runs a module's code in a fresh process. */
export const run = (code, env = {}) => node(["--input-type=module", "-e", code], { env });

/** Code that runs `code` in a worker, and then `then`. */
export const inWorker = (code, then = "") => `
  import { Worker } from "node:worker_threads";
  const worker = new Worker(new URL("data:text/javascript," + encodeURIComponent(${JSON.stringify(code)})), { execArgv: [] });
  ${then}`;

/** What examples/engine.js prints. */
export const ENGINE_EXAMPLE = "[0.8,0] accept\n[-1.2,0.1] reject";
