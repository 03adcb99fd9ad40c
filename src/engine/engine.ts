import { emptyAcs, finishGraphs, graphJobs } from "./acs.js";
import { countPosts } from "./backend.js";
import { Calls } from "./calls.js";
import {
  checkCount,
  checkGraphShape,
  checkGraphValues,
  checkLinks,
  checkName,
  checkObject,
  checkPosts,
  LIMITS,
} from "./check.js";
import { type Chooser, openChooser } from "./chooser.js";
import { workOfLinks } from "./costs.js";
import { InputError } from "./errors.js";
import { meter, pace, type Steps } from "./pace.js";
import { PreparedGraphs } from "./prepared.js";
import { methodOf, sumsTask } from "./sums-task.js";
import type { Acs, AcsOptions, CallOptions, Engine, EngineOptions, Graph, Links, TopK } from "./types.js";
import { BACKENDS } from "./types.js";

/** Checks graphs and makes room for their results. With `many`, a message says which graph it means. */
function* admit(graphs: readonly Graph[], many: boolean): Steps<Acs[]> {
  const results: Acs[] = [];
  const due = meter();
  try {
    for (const graph of graphs) {
      checkGraphShape(graph);
      const count = checkPosts("unknown", graph.unknown, graph);
      yield* checkGraphValues(graph, graph.unknown);
      results.push(emptyAcs(count));
      if (due(graph.unknown.length + graph.known.length + (graph.pool?.length ?? 0) + 1000)) yield;
    }
  } catch (error) {
    throw many && error instanceof InputError ? new InputError(`graphs[${results.length}]: ${error.message}`) : error;
  }
  return results;
}

async function acsOf(
  chooser: Chooser,
  graphs: readonly Graph[],
  many: boolean,
  given: AcsOptions,
  options: CallOptions,
): Promise<Acs[]> {
  if (!Array.isArray(graphs)) throw new InputError("graphs must be an array of graphs.");
  const method = methodOf(given);
  const results = await pace(admit(graphs, many), options.signal);
  const jobs = graphJobs(graphs);
  if (jobs.length === 0) return results;
  const sums = await chooser.run(sumsTask(jobs, method, false, (backend) => backend.linkSums(jobs, options)));
  await pace(finishGraphs(jobs, sums, results), options.signal);
  return results;
}

async function score(chooser: Chooser, links: Links, options: CallOptions): Promise<Float32Array> {
  await pace(checkLinks(links), options.signal);
  if (links.heads.length === 0 || links.tails.length === 0) return new Float32Array();
  return chooser.run({ work: () => workOfLinks(links), run: (backend) => backend.score(links, options) });
}

async function topK(chooser: Chooser, links: Links, k: number, options: CallOptions): Promise<TopK> {
  await pace(checkLinks(links, { value: k }), options.signal);
  if (countPosts(links, links.heads) === 0) return { indices: new Uint32Array(), scores: new Float32Array() };
  return chooser.run({ work: () => workOfLinks(links, k), run: (backend) => backend.topK(links, k, options) });
}

export function engineOn(chooser: Chooser): Engine {
  const calls = new Calls("engine");
  const prepared = new PreparedGraphs(chooser, calls);
  return {
    get backend() {
      return chooser.current;
    },
    acs: (graph, given = {}) =>
      calls.run(given, async (options) => (await acsOf(chooser, [graph], false, given, options))[0]),
    acsMany: (graphs, given = {}) => calls.run(given, (options) => acsOf(chooser, graphs, true, given, options)),
    prepare: (graph, given = {}) => calls.run(given, (options) => prepared.prepare(graph, methodOf(given), options)),
    score: (links, given = {}) => calls.run(given, (options) => score(chooser, links, options)),
    topK: (links, k, given = {}) => calls.run(given, (options) => topK(chooser, links, k, options)),
    close: () => calls.close(() => prepared.release().then(() => chooser.close())),
  };
}

/** Opens an engine. A back end that is named and cannot run is an error that says why. */
export async function createEngine(options: EngineOptions = {}): Promise<Engine> {
  checkObject("options", options);
  checkName("backend", options.backend ?? "auto", ["auto", ...BACKENDS]);
  if (options.threads !== undefined) checkCount("threads", options.threads, LIMITS.threads);
  return engineOn(await openChooser(options));
}
