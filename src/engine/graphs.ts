// `acs` and `acsMany`: whole graphs in, scores out.

import { InputError } from "../base/errors.js";
import { meter, pace, type Steps } from "../base/pace.js";
import type { SumOptions } from "./backend.js";
import { checkAllButPosts, checkGraphShape, checkGraphValues, checkPosts } from "./check.js";
import { graphJobs } from "./jobs.js";
import { collect } from "./results.js";
import { sumsTask } from "./sums-task.js";
import type { Runner } from "./task.js";
import type { Acs, CallOptions, Graph, Method } from "./types.js";

/** Planning holds the event loop, so more graphs than this go to the back end in turns. */
const MOST_GRAPHS = 4096;

function countNumbers({ known, unknown, pool }: Graph): number {
  return known.length + unknown.length + (pool?.length ?? 0);
}

/** Goes through the graphs. With `many`, an error's message says which one it means. */
function* eachGraph(graphs: readonly Graph[], many: boolean, visit: (graph: Graph) => Steps): Steps {
  const due = meter();
  let index = 0;
  try {
    for (; index < graphs.length; index++) {
      yield* visit(graphs[index]);
      if (due(countNumbers(graphs[index]) + 1000)) yield;
    }
  } catch (error) {
    throw many && error instanceof InputError ? new InputError(`graphs[${index}]: ${error.message}`) : error;
  }
}

export async function acsOfGraphs(
  runner: Runner,
  graphs: readonly Graph[],
  many: boolean,
  method: Method | "auto",
  options: CallOptions,
): Promise<Acs[]> {
  if (!Array.isArray(graphs)) throw new InputError("graphs must be an array of graphs.");
  const admitted = eachGraph(graphs, many, (graph) => {
    checkGraphShape(graph);
    // Back ends check the values of posts, many times faster, but never see a graph with no unknown ones.
    return checkPosts("unknown", graph.unknown, graph) === 0 ? checkGraphValues(graph) : checkAllButPosts(graph);
  });
  await pace(admitted, options.signal);

  const checkValues = (): Steps => eachGraph(graphs, many, (graph) => checkGraphValues(graph, graph.unknown));
  const results: Acs[] = [];
  for (let first = 0; first < graphs.length; first += MOST_GRAPHS) {
    const some = graphs.slice(first, first + MOST_GRAPHS);
    const jobs = graphJobs(some);
    const sum = (all: SumOptions): Promise<void> | undefined =>
      jobs.length > 0 ? runner.run(sumsTask(jobs, method, false, (on) => on.linkSums(jobs, all))) : undefined;
    const { signal, onProgress: report } = options;
    const onProgress = report && ((done: number): void => report((first + done * some.length) / graphs.length));
    results.push(...(await collect({ graphs: some, pools: [], sum, checkValues }, { signal, onProgress })));
  }
  return results;
}
