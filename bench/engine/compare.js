// The engine beside its peers, in one run. docs/speed.md describes each part.
// Usage: node bench/engine/compare.js cpu|gpu [PART...]. The points for chart.js go to .cache/curve-DEVICE.json.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { countPairs } from "../../dist/bench/run.js";
import { time } from "../../dist/bench/time.js";
import { createEngine, diagnose, LINK_MODELS } from "../../dist/engine/index.js";
import { linksOf, randomGraph } from "../../dist/engine/random-graph.js";
import { timePeer } from "./peer.js";

const [where = "cpu", ...chosen] = process.argv.slice(2);
const gpu = where === "gpu";
const [backend, device] = gpu ? ["webgpu", "cuda"] : ["native", "cpu"];
const { native, webgpu } = await diagnose();
if (gpu && (webgpu.error || webgpu.software)) throw new Error(webgpu.error ?? "A software driver is not a GPU.");
console.log(
  `${cpus()[0].model}, ${native.instructionSet}, ${native.threads} threads. ${gpu ? webgpu.description : ""}`,
);

const engine = await createEngine({ backend });
const [MILLION, COLLECTION, KNOWN] = [1_048_576, 5_865_046, 64];
/** Large enough to fill the device, and small enough for the peers. */
const TILED_POSTS = gpu ? 524_288 : 16_384;

const short = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
const graphOf = (model, unknown, more = {}) => randomGraph({ model, unknown, known: KNOWN, ...more });
const rateOf = (unknown, ms) => countPairs({ unknown, known: KNOWN }) / ms / 1e6;
const msOf = async (graph, method, on = engine) => (await time(() => on.acs(graph, { method }), 1.5)).ms;

async function bestPeer(peers, operation, graph, ours) {
  const runs = [];
  for (const peer of peers) runs.push(await timePeer({ peer, operation, device }, graph, ours));
  console.log(`  ${runs.map(({ name, ms }) => `${name} ${short(ms)} ms`).join("; ")}`);
  return runs.toSorted((a, b) => a.ms - b.ms)[0];
}

/** Gives the best peer's rate. */
async function tiled(model) {
  const graph = graphOf(model, TILED_POSTS);
  const peer = await bestPeer(
    [...(gpu ? [] : ["eager"]), "compile", "keops"],
    "acs",
    graph,
    await engine.acs(graph, { method: "tiled" }),
  );
  const ms = await msOf(graph, "tiled");
  const rates = `${short(rateOf(TILED_POSTS, ms))} against ${short(rateOf(TILED_POSTS, peer.ms))} G pairs/s`;
  console.log(`tiled ${model}, ${TILED_POSTS} posts: ${short(ms)} ms, ${rates}, ${short(peer.ms / ms)}×`);
  return rateOf(TILED_POSTS, peer.ms);
}

function firstCall(...args) {
  const script = join(import.meta.dirname, "first-call.js");
  return JSON.parse(execFileSync(process.execPath, [script, ...args], { stdio: ["ignore", "pipe", "ignore"] }));
}

const PARTS = {
  async transms() {
    const peerRate = await tiled("transms");
    const points = [];
    for (const posts of [1024, 4096, 16_384, 65_536, 262_144, 524_288, MILLION, COLLECTION]) {
      const graph = graphOf("transms", posts);
      const peerMs = rateOf(posts, 1) / peerRate;
      const sortedMs = await msOf(graph, "sorted");
      points.push({ series: "stancegraph, sorted", posts, ms: sortedMs });
      if (posts >= TILED_POSTS / 2)
        points.push({ series: "best peer", posts, ms: peerMs, projected: posts !== TILED_POSTS });
      let line = `transms, ${posts} posts: sorted ${short(sortedMs)} ms, ${short(peerMs / sortedMs)}× the projected peer`;
      if (posts <= 4 * TILED_POSTS) {
        const ms = await msOf(graph, "tiled");
        points.push({ series: "stancegraph, tiled", posts, ms });
        line += `; tiled ${short(ms)} ms, ${short(rateOf(posts, ms))} G pairs/s`;
      }
      console.log(line);
    }
    const folder = join(import.meta.dirname, "../../.cache");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `curve-${where}.json`), JSON.stringify(points));
  },

  async distances() {
    for (const model of gpu ? ["transe", "transd", "rotate"] : ["transe"]) await tiled(model);
    const graph = graphOf("transe", MILLION);
    const peer = await bestPeer(["sorted"], "acs", graph, await engine.acs(graph));
    const ms = await msOf(graph, "sorted");
    console.log(`sorted transe, ${MILLION} posts: ${short(ms)} ms, ${short(peer.ms / ms)}×`);
  },

  async growth() {
    for (const model of ["transms", "transe"]) {
      const times = [];
      for (const share of [1000, 100, 10, 1])
        times.push(await msOf(graphOf(model, Math.round(COLLECTION / share)), "auto"));
      const steps = times.slice(1).map((ms, i) => `${short(ms / times[i])}×`);
      console.log(
        `${model}, tenfold steps to ${COLLECTION} posts: ${times.map(short).join(", ")} ms; ${steps.join(", ")}`,
      );
    }
    console.log(
      `memory beyond the input: ${short(firstCall(backend, "auto", COLLECTION).bytes / COLLECTION)} bytes a post`,
    );
  },

  async links() {
    for (const model of LINK_MODELS) {
      const graph = graphOf(model, 4096, { known: 8192 });
      const links = linksOf(graph);
      const calls = { topk: async () => (await engine.topK(links, 10)).scores, score: () => engine.score(links) };
      for (const [operation, call] of Object.entries(calls)) {
        const peer = await bestPeer(["eager", "compile"], operation, graph, { scores: await call() });
        const { ms } = await time(call, 1);
        console.log(`${operation} ${model}, 4096 × 8192: ${short(ms)} ms, ${short(peer.ms / ms)}×`);
      }
    }
  },

  async many() {
    for (const model of ["transms", "transe"]) {
      const graphs = Array.from({ length: 1000 }, (_, seed) => graphOf(model, 100, { seed }));
      const { ms } = await time(() => engine.acsMany(graphs), 2);
      const large = rateOf(TILED_POSTS, await msOf(graphOf(model, TILED_POSTS), "tiled"));
      const rate = 1000 * rateOf(100, ms);
      console.log(
        `1000 claims of 100 posts, ${model}: ${short(ms)} ms, ${short(rate)} G pairs/s, ${short(rate / large)} of tiled`,
      );
    }
  },

  async auto() {
    const auto = await createEngine();
    const engines = {
      native: await createEngine({ backend: "native" }),
      js: await createEngine({ backend: "js" }),
      [backend]: engine,
    };
    const firstMs = (...args) => Math.min(...[1, 2, 3].map(() => firstCall(...args).ms));
    for (const posts of [10, 100, 300, 1000, 10_000, 100_000, MILLION]) {
      const graph = graphOf("transms", posts, { known: Math.min(KNOWN, posts) });
      const choices = Object.keys(engines)
        .flatMap((name) => ["tiled", "sorted"].map((method) => [name, method]))
        .filter(([name, method]) => posts <= (name === "js" ? 10 : method === "tiled" ? 10_000 : Infinity));
      const warm = [];
      for (const [name, method] of choices) warm.push(await msOf(graph, method, engines[name]));
      // Warm, for auto, is once it has had the calls that pay for starting a GPU.
      await time(() => auto.acs(graph), gpu ? 3 : 0.3);
      const first = Math.min(...choices.map((choice) => firstMs(...choice, posts)));
      const ratios = [(await msOf(graph, "auto", auto)) / Math.min(...warm), firstMs("auto", "auto", posts) / first];
      console.log(
        `auto, ${posts} posts: warm ${short(ratios[0])}× the best (${short(Math.min(...warm))} ms), first call ${short(ratios[1])}× (${short(first)} ms)`,
      );
    }
  },

  async shapes() {
    const shapes = [2, 6, 8, 32, 128].map((dim) => ({ dim }));
    for (const shape of [...shapes, ...["clustered", "constant", "offset"].map((spread) => ({ spread }))]) {
      const times = [];
      for (const model of LINK_MODELS) {
        const graph = graphOf(model, 100_003, shape);
        times.push(`${model} ${short((await time(() => engine.acs(graph), 0.2)).ms)}`);
      }
      console.log(`100003 posts, ${Object.entries(shape)[0].join(" ")}: ${times.join(", ")} ms`);
    }
  },
};

for (const part of chosen.length > 0 ? chosen : Object.keys(PARTS)) await PARTS[part]();
await engine.close();
