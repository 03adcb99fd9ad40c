import { BackendError, createEngine, type LinkModel } from "../engine/index.js";
import { type GraphShape, randomGraph, type Spread } from "../engine/random-graph.js";
import { type ExactRow, exactRows, sampledError } from "../engine/sampled-error.js";
import { BACKENDS, type BackendName, type Engine, type Graph, type Method } from "../engine/types.js";
import { type Timing, time } from "./time.js";

export interface BenchOptions {
  sizes: number[];
  models: LinkModel[];
  /** Default: all that run here. */
  backends?: (BackendName | "auto")[];
  methods: (Method | "auto")[];
  dim: number;
  known: number;
  spread: Spread;
  threads?: number;
  /** Seconds for one call. A series that takes longer ends there. */
  limit: number;
  onResult(result: BenchResult): void;
  onSkip(message: string): void;
}

export interface BenchResult extends Timing {
  backend: BackendName | "auto";
  model: LinkModel;
  method: Method | "auto";
  posts: number;
  pairsPerSecond: number;
  /** Against float64 on sampled posts, as a share of the largest score. */
  error: number;
}

/** A pair is a post and one other, under both relations. It counts once, however long the chains are. */
export function countPairs({ unknown, known }: Pick<GraphShape, "unknown" | "known">): number {
  return unknown * (unknown - 1 + known);
}

async function openEngines({ backends, threads, onSkip }: BenchOptions): Promise<Map<BenchResult["backend"], Engine>> {
  const engines = new Map<BenchResult["backend"], Engine>();
  for (const backend of backends ?? BACKENDS) {
    try {
      engines.set(backend, await createEngine({ backend, threads }));
    } catch (error) {
      if (backends || !(error instanceof BackendError)) throw error;
      onSkip(error.message);
    }
  }
  return engines;
}

/** Whether a first call ends within the limit. Shaders are compiled before the clock starts. */
async function endsInTime(engine: Engine, graph: Graph, method: Method | "auto", seconds: number): Promise<boolean> {
  await engine.acs(randomGraph({ model: graph.model, dim: 2, unknown: 20, known: 20 }), { method });
  const signal = AbortSignal.timeout(1000 * seconds);
  return engine.acs(graph, { method, signal }).then(
    () => true,
    (error) => (signal.aborted ? false : Promise.reject(error)),
  );
}

/** Times `acs` at L = 32 on seeded graphs, from host arrays to host arrays. */
export async function bench(options: BenchOptions): Promise<void> {
  const { dim, known, spread, limit } = options;
  const engines = await openEngines(options);
  const ended = new Set<string>();
  for (const model of options.models) {
    for (const posts of options.sizes.toSorted((a, b) => a - b)) {
      const shape = { model, dim, known, spread, unknown: posts };
      const graph = randomGraph(shape);
      let rows: ExactRow[] | undefined;
      for (const [backend, engine] of engines) {
        // The reference visits every pair, whatever the method.
        for (const method of backend === "js" ? (["tiled"] as const) : options.methods) {
          const series = `${model} on ${backend}, ${method}`;
          if (ended.has(series)) continue;
          if (!(await endsInTime(engine, graph, method, limit))) {
            ended.add(series);
            options.onSkip(`${series}: ${posts} posts take over ${limit} s. Raise --limit to time them.`);
            continue;
          }
          const timing = await time(() => engine.acs(graph, { method }));
          rows ??= exactRows(graph, Math.min(16, Math.ceil(4e6 / (posts * dim))));
          const error = (await sampledError(engine, graph, method, rows)).score;
          const pairsPerSecond = (1000 * countPairs(shape)) / timing.ms;
          options.onResult({ backend, model, method, posts, ...timing, pairsPerSecond, error });
        }
      }
    }
  }
  await Promise.all([...engines.values()].map((engine) => engine.close()));
}
