import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { type Post, type ReadOptions, readPosts } from "../../src/posts/index.js";
import { scratchPaths } from "../encoder/support.js";

export const path = scratchPaths();
let made = 0;

/** Writes a file of its own for each call, and gives its path. */
export function file(name: string, content: string | Uint8Array): string {
  const written = path(`${++made}-${name}`);
  writeFileSync(written, content);
  return written;
}

export async function read(
  name: string,
  content: string | Uint8Array,
  options: ReadOptions = {},
): Promise<{ posts: Post[]; texts: string[]; warnings: string }> {
  const warnings: string[] = [];
  const posts = await readPosts(file(name, content), { ...options, onWarning: (message) => warnings.push(message) });
  return { posts, texts: posts.map((post) => post.text), warnings: warnings.join("\n") };
}

export const jsonLines = (...values: unknown[]): string => values.map((value) => `${JSON.stringify(value)}\n`).join("");

/** Runs the built command. `rows` is its standard output, read as JSON Lines. */
export function run(args: string[], input?: string | Uint8Array) {
  const main = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
  const { status, stdout, stderr } = spawnSync(process.execPath, [main, ...args], { input, encoding: "utf8" });
  return {
    status,
    stderr,
    rows: stdout
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  };
}
