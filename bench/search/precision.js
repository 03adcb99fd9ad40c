// Precision at 100 for each method. Usage: node bench/search/precision.js DATA_FOLDER [all|train|test] [OPTIONS_JSON]
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeRows } from "../../dist/posts/index.js";
import { search } from "../../dist/search/index.js";
import { METHODS } from "../../dist/search/methods.js";
import { pooledPosts, SPLITS } from "./pool.js";

const TOP = 100;
const [folder, split = "all", settings = "{}"] = process.argv.slice(2);
const posts = await pooledPosts(folder, SPLITS[split]);
const claims = [...new Set(posts.map((post) => post.claim))];
const scratch = await mkdtemp(join(tmpdir(), "search-precision-"));
const file = join(scratch, "posts.jsonl");
await writeRows(file, [posts.map(({ id, text }) => ({ id, text }))]);

const table = Object.fromEntries([...claims, "mean", "seconds"].map((row) => [row, {}]));
for (const method of METHODS) {
  const started = performance.now();
  const options = method === "bm25" ? {} : JSON.parse(settings);
  const matches = await search(file, { ...options, claims: claims.map((text) => ({ text })), method, top: TOP });
  const right = matches.filter((match) => posts[match.id].claim === match.claim);
  // A list that is shorter than 100 counts its missing places as wrong.
  for (const claim of claims) table[claim][method] = right.filter((match) => match.claim === claim).length / TOP;
  table.mean[method] = Number((right.length / TOP / claims.length).toFixed(3));
  table.seconds[method] = Number(((performance.now() - started) / 1000).toFixed(1));
}
console.log(`${posts.length} posts, ${claims.length} claims`);
console.table(table);
await rm(scratch, { recursive: true });
