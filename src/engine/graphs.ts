// `acs` and `acsMany`: whole graphs in, scores out.
import { emptyAcs, finishGraphs, graphJobs } from "./acs.js";
import { countPosts } from "./backend.js";
import { checkGraphShape, checkGraphValues, checkPosts } from "./check.js";
import type { Chooser } from "./chooser.js";
import { InputError } from "./errors.js";
import { meter, pace, type Steps } from "./pace.js";
import { sumsTask, withChores } from "./sums-task.js";
import type { Acs, CallOptions, Graph, Method } from "./types.js";

function countNumbers({ known, unknown, pool }: Graph): number {
  return known.length + unknown.length + (pool?.length ?? 0);
}

/** Goes through the graphs. With `many`, an error's message says which one it means. */
function* eachGraph(graphs: readonly Graph[], many: boolean, visit: (graph: Graph) => Steps | undefined): Steps {
  const due = meter();
  let index = 0;
  try {
    for (; index < graphs.length; index++) {
      const steps = visit(graphs[index]);
      if (steps) yield* steps;
      if (due(countNumbers(graphs[index]) + 1000)) yield;
    }
  } catch (error) {
    throw many && error instanceof InputError ? new InputError(`graphs[${index}]: ${error.message}`) : error;
  }
}

export async function acsOfGraphs(
  chooser: Chooser,
  graphs: readonly Graph[],
  many: boolean,
  method: Method | "auto",
  options: CallOptions,
): Promise<Acs[]> {
  if (!Array.isArray(graphs)) throw new InputError("graphs must be an array of graphs.");
  let numbers = 0;
  const shapes = eachGraph(graphs, many, (graph): undefined => {
    checkGraphShape(graph);
    checkPosts("unknown", graph.unknown, graph);
    numbers += countNumbers(graph);
  });
  await pace(shapes, options.signal);

  const jobs = graphJobs(graphs);
  const results: Acs[] = [];
  function* admit(graph: Graph): Steps {
    yield* checkGraphValues(graph, graph.unknown);
    results.push(yield* emptyAcs(countPosts(graph, graph.unknown)));
  }
  const sums = await withChores(eachGraph(graphs, many, admit), numbers, options, async (guarded) => {
    if (jobs.length === 0) return new Float32Array();
    return chooser.run(sumsTask(jobs, method, false, (backend) => backend.linkSums(jobs, guarded)));
  });
  await pace(finishGraphs(jobs, sums[0], results), options.signal);
  return results;
}
