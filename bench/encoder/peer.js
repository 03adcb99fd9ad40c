// Times transformers.js on posts from standard input: peer.js fp32|q8 [sorted]. Prints the seconds.
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { cacheFolder } from "../../dist/base/cache-folder.js";
import { disableTelemetry } from "../../dist/tensor/runtime.js";

const BATCH = 32;
const [dtype, sorted] = process.argv.slice(2);
disableTelemetry();
const { pipeline } = await import("@huggingface/transformers");
const texts = (await json(process.stdin)).map(({ text }) => text);
const encode = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", {
  dtype,
  cache_dir: join(cacheFolder(), "bench"),
});

const started = performance.now();
if (sorted) {
  const lengths = new Map(texts.map((text) => [text, encode.tokenizer.encode(text).length]));
  texts.sort((a, b) => lengths.get(a) - lengths.get(b));
}
for (let at = 0; at < texts.length; at += BATCH) await encode(texts.slice(at, at + BATCH), { pooling: "mean" });
console.log((performance.now() - started) / 1000);
