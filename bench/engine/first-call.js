// Prints the time and the memory of a fresh process's first call. Usage: node first-call.js BACKEND METHOD POSTS
import { createEngine } from "../../dist/engine/index.js";
import { randomGraph } from "../../dist/engine/random-graph.js";

const [backend, method, posts] = process.argv.slice(2);
const graph = randomGraph({ model: "transms", unknown: Number(posts), known: Math.min(64, Number(posts)) });
const before = process.memoryUsage.rss();
const start = performance.now();
const engine = await createEngine({ backend });
await engine.acs(graph, { method });
const ms = performance.now() - start;
console.log(JSON.stringify({ ms, bytes: 1024 * process.resourceUsage().maxRSS - before }));
