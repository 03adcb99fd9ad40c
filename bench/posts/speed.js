// Posts a second, read from each format and encoded by the default encoder. Usage: node bench/posts/speed.js DATA_FOLDER
import { mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { parquetWriteFile } from "hyparquet-writer";
import { DEFAULT_ENCODER, openEncoder } from "../../dist/encoder/index.js";
import { readPosts, streamPosts, writeRows } from "../../dist/posts/index.js";

const POSTS = 100_000;
const EXPORTED_POSTS = 10_000;
const folder = process.argv[2];
const scratch = await mkdtemp(join(tmpdir(), "posts-speed-"));
const real = await readPosts(["train.tsv", "test_smm4h.tsv"].map((name) => join(folder, "smm4h", name)));
const rows = Array.from({ length: POSTS }, (_, at) => {
  const { claim, text, stance = "" } = real[at % real.length];
  return { id: String(1300000000000000001n + BigInt(at)), claim, text: `${text} ${at}`, stance };
});

const asRows = (path) => writeRows(path, [rows]);
const column = (name) => ({ name, data: rows.map((row) => row[name]), type: "STRING" });
const from = (name, change) => async (path) => writeFile(path, change(await readFile(join(scratch, name), "utf8")));
/** A real export, many times over. */
const repeated = (name) => async (path) => {
  const file = join(folder, "exports", name);
  const copies = Math.ceil(EXPORTED_POSTS / (await readPosts(file)).length);
  await writeFile(path, Array(copies).fill(`${(await readFile(file, "utf8")).trim()}\n`));
};
const WRITERS = {
  "posts.csv": asRows,
  "posts.tsv": asRows,
  "posts.jsonl": asRows,
  "posts.json": asRows,
  "posts.xlsx": asRows,
  "posts.parquet": (filename) => parquetWriteFile({ filename, columnData: Object.keys(rows[0]).map(column) }),
  "posts.txt": (path) => writeFile(path, rows.map((row) => row.text).join("\n")),
  "posts.csv.gz": from("posts.csv", gzipSync),
  "utf-16.csv": from("posts.csv", (text) => Buffer.from(text, "utf16le")),
  "number-ids.jsonl": from("posts.jsonl", (text) => text.replace(/"id":"(\d+)"/g, '"id":$1')),
  "twarc2-pages.jsonl": repeated("twarc2/noflat.jsonl"),
  "twarc2-flat.jsonl": repeated("twarc2/flat.jsonl"),
  "x-v1.jsonl": repeated("twitter-v1/public_api_sample.json"),
  "bluesky.json": repeated("twitwi/bluesky-posts.json"),
  "mastodon.json": repeated("mastodon/public_timeline.json"),
  "reddit.json": repeated("reddit-api/posts.json"),
};

/** The best of three, as other work on the machine only ever slows a run. */
async function rate(work) {
  let best = 0;
  for (let run = 0; run < 3; run++) {
    const started = performance.now();
    best = Math.max(best, (await work(run)) / ((performance.now() - started) / 1000));
  }
  return best;
}

const encoder = await openEncoder(DEFAULT_ENCODER);
const encoding = await rate(async (run) => (await encoder.encode(rows.slice(run * 1500, (run + 1) * 1500))).length);
await encoder.close();

const table = { encoding: { "posts/s": Math.round(encoding) } };
for (const [name, write] of Object.entries(WRITERS)) {
  const path = join(scratch, name);
  await write(path);
  let count;
  const reading = await rate(async () => {
    count = 0;
    for await (const posts of streamPosts(path)) count += posts.length;
    return count;
  });
  const bytes = Math.round((await stat(path)).size / count);
  table[name] = { "posts/s": Math.round(reading), "× encoding": Math.round(reading / encoding), "bytes a post": bytes };
}
console.table(table);
await rm(scratch, { recursive: true });
