// BM25 from file to result beside bm25s. Usage: node bench/search/speed.js DATA_FOLDER PYTHON
// PYTHON needs bm25s and PyStemmer. Memory is measured by GNU time.
import { spawnSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readClaims, writeRows } from "../../dist/posts/index.js";
import { pooledPosts } from "./pool.js";

const [folder, python] = process.argv.slice(2);
const pool = await pooledPosts(folder);
const scratch = await mkdtemp(join(tmpdir(), "search-speed-"));
const [postsFile, claimsFile, out] = ["posts.jsonl", "claims.json", "out.jsonl"].map((name) => join(scratch, name));
const claims = (await readClaims(join(folder, "covaxlies/taxonomy/misinfo.json"))).slice(0, 47);
await writeFile(claimsFile, JSON.stringify(claims.map((claim) => claim.text)));

/** Halves of two real posts and a new name, so that posts differ and the vocabulary grows as a collection's does. */
function* collection(size) {
  const halves = pool
    .map(({ text }) => text.split(" "))
    .map((words) => [words.splice(0, words.length / 2).join(" "), words.join(" ")]);
  for (let start = 0; start < size; start += 1000) {
    yield Array.from({ length: 1000 }, (_, at) => {
      const n = start + at;
      const [first, second] = [n % pool.length, (n * 31 + Math.floor(n / pool.length)) % pool.length];
      return { id: String(n), text: `@u${(n >> 1).toString(36)} ${halves[first][0]} ${halves[second][1]}` };
    });
  }
}

function measure(...command) {
  const { status, stderr } = spawnSync("time", ["-f", "%e %M", ...command], { encoding: "utf8" });
  if (status !== 0) throw new Error(`${command.join(" ")} failed: ${stderr}`);
  const [seconds, kilobytes] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return { seconds, MB: Math.round((kilobytes * 1024) / 1e6) };
}

const [main, peer] = ["../../dist/cli/main.js", "peer_bm25s.py"].map((path) => join(import.meta.dirname, path));
const table = [];
for (const posts of [100_000, 1_000_000]) {
  await writeRows(postsFile, collection(posts));
  const ours = measure(
    process.execPath,
    main,
    "search",
    postsFile,
    "--claims",
    claimsFile,
    "--method",
    "bm25",
    "--out",
    out,
  );
  table.push({ posts, tool: "stancegraph", ...ours });
  table.push({ posts, tool: "bm25s", ...measure(python, peer, postsFile, claimsFile, out) });
}
console.table(table);
await rm(scratch, { recursive: true });
