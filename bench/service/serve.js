// The server's rate beside predict's on the same posts, and how fast /health answers meanwhile.
// Usage: node bench/service/serve.js MODEL POSTS_FILE [COUNT]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "undici";
import { distinctPosts, percentile, scratch, seconds, start } from "./support.js";

const CLIENTS = 64;
const LONE_POSTS = 100;
const [model, file, count = 2000] = process.argv.slice(2);
const { posts, input } = await distinctPosts(file, Number(count));
const out = join(scratch, "rows.jsonl");

// The rate that predict reports leaves out the loading of the model, as the server's does.
const predict = await start(["predict", input, "--model", model, "--out", out], /rows in .*, ([\d,]+) rows\/s/);
await predict.exited;
const fileRate = Number(predict.match[1].replace(",", ""));

const server = await start(["serve", "--model", model, "--port", "0"], /http:\S+\d/);
async function call(client, path, post) {
  const request = post && {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(post),
  };
  const { statusCode, body } = await client.request({ path, method: "GET", ...request });
  if (statusCode !== 200) throw new Error(await body.text());
  return body.json();
}
const connect = () => new Client(server.match[0]);
const [rows, health, waits, entries] = [[], [], [], posts.entries()];
async function send(client) {
  for (const [at, post] of entries) {
    waits.push(
      await seconds(async () => {
        rows[at] = await call(client, "/predict", post);
      }),
    );
  }
}
const probe = connect();
let loaded = true;
async function watch() {
  for (; loaded; await sleep(20)) health.push(await seconds(() => call(probe, "/health")));
}
await call(probe, "/health");
const watching = watch();
const rate = posts.length / (await seconds(() => Promise.all(Array.from({ length: CLIENTS }, connect).map(send))));
loaded = false;
await watching;
const lone = [];
for (const post of posts.slice(0, LONE_POSTS))
  lone.push(await seconds(() => call(probe, "/predict", { ...post, text: `${post.text}!` })));
await server.stop();

const same =
  rows
    .flat()
    .map((row) => `${JSON.stringify(row)}\n`)
    .join("") === readFileSync(out, "utf8");
const ms = (times, share) => `${(1000 * percentile(times, share)).toFixed(1)} ms`;
console.log(`predict on a file of ${posts.length} posts: ${fileRate} posts/s`);
console.log(
  `${CLIENTS} clients: ${rate.toFixed(0)} posts/s, ${((100 * rate) / fileRate).toFixed(0)}%, same rows: ${same}`,
);
for (const [name, times] of Object.entries({ "their requests": waits, health, "one client alone": lone }))
  console.log(`${name}: median ${ms(times, 0.5)}, 99th percentile ${ms(times, 0.99)}, of ${times.length}`);
