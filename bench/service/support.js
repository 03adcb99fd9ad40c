import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readPosts, writeRows } from "../../dist/posts/index.js";

const MAIN = join(import.meta.dirname, "../../dist/cli/main.js");
const children = [];
export const scratch = mkdtempSync(join(tmpdir(), "service-speed-"));
process.on("SIGTERM", () => process.exit(1));
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(scratch, { recursive: true, force: true });
});

/** The file's first distinct posts, since a repeat would come from the cache, and a file of them. */
export async function distinctPosts(file, count) {
  const byText = new Map((await readPosts(file)).map(({ id, claim, text }) => [text, { id, claim, text }]));
  const posts = [...byText.values()].slice(0, count);
  await writeRows(join(scratch, "posts.jsonl"), [posts]);
  return { posts, input: join(scratch, "posts.jsonl") };
}

/** Starts a command, and waits until it prints `ready`. With `core`, it runs on that core alone. */
export async function start(args, ready, core) {
  const [program, ...rest] = [...(core === undefined ? [] : ["taskset", "-c", core]), process.execPath, MAIN, ...args];
  const child = spawn(program, rest);
  children.push(child);
  const exited = once(child, "close");
  let output = "";
  const match = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        output += text;
        if (ready.test(output)) resolve(ready.exec(output));
      });
    }
    exited.then(() => reject(new Error(output)));
  });
  return { match, exited, stop: () => child.kill() && exited };
}

export async function seconds(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}
