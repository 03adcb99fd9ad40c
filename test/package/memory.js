// Prints how many bytes a process grows by, after a warm-up, over many calls and over rounds of open and close.
// Usage: node --expose-gc test/package/memory.js (native|webgpu|js|MODEL_FOLDER) CALLS ROUNDS
import { setTimeout } from "node:timers/promises";
import { loadModel } from "stancegraph";
import { BACKENDS, createEngine } from "stancegraph/engine";
import { linksOf, randomGraph } from "../../dist/engine/random-graph.js";

const [subject, calls, rounds] = process.argv.slice(2);
const graph = randomGraph({ model: "transe", unknown: 20, known: 20, pool: 10 });
// A service's signal outlives its calls, so whatever they leave on it would pile up.
const options = { signal: new AbortController().signal, onProgress() {} };

const ENGINE_CALLS = [
  (engine) => engine.acs(graph, options),
  (engine) => engine.score(linksOf(graph), options),
  (engine) => engine.topK(linksOf(graph), 3, options),
  async (engine) => {
    const prepared = await engine.prepare(graph, options);
    await prepared.acs(graph.unknown, options);
    prepared.close();
  },
];

let turn = 0;
const [open, call] = BACKENDS.includes(subject)
  ? [() => createEngine({ backend: subject }), (engine) => ENGINE_CALLS[turn++ % ENGINE_CALLS.length](engine)]
  : [() => loadModel(subject), (model) => model.predict([{ id: "1", claim: model.claims[0], text: `post ${turn++}` }])];

async function usage() {
  for (let pass = 0; pass < 3; pass++) {
    gc();
    await setTimeout(20);
  }
  const { rss, heapUsed, external } = process.memoryUsage();
  return { rss, heap: heapUsed + external };
}

async function growth(times, step) {
  for (let done = 0; done < times / 2; done++) await step();
  const before = await usage();
  for (let done = 0; done < times; done++) await step();
  const after = await usage();
  return { rss: after.rss - before.rss, heap: after.heap - before.heap };
}

const opened = await open();
const overCalls = await growth(Number(calls), () => call(opened));
await opened.close();
const overRounds = await growth(Number(rounds), async () => {
  const fresh = await open();
  await call(fresh);
  await fresh.close();
});
console.log(JSON.stringify({ calls: overCalls, rounds: overRounds }));
