import { InputError } from "../base/errors.js";
import { meter, pace, SLICE, type Steps } from "../base/pace.js";
import { prefault } from "../device/prefault.js";
import { countPosts, type Rows, type SumOptions } from "./backend.js";
import { type Means, meansOf, writeAcs } from "./chains.js";
import { isPoolJob } from "./jobs.js";
import type { Acs, CallOptions, Graph } from "./types.js";

function* emptyResults(graphs: readonly Graph[]): Steps<Acs[]> {
  const results: Acs[] = [];
  const due = meter();
  for (const graph of graphs) {
    const count = countPosts(graph, graph.unknown);
    const acs = { accept: new Float64Array(count), reject: new Float64Array(count) };
    if (count > SLICE) yield* prefault([acs.accept, acs.reject]);
    results.push(acs);
    if (due(count + 500)) yield;
  }
  return results;
}

function* take(all: Iterable<Rows>, pools: (Means | undefined)[], results: readonly Acs[]): Steps {
  const due = meter();
  for (const rows of all) {
    const { index } = rows.job;
    if (isPoolJob(rows.job)) pools[index] = yield* meansOf(rows);
    else yield* writeAcs(rows, pools[index], results[index]);
    if (due(rows.count + 500)) yield;
  }
}

export interface Collection {
  graphs: readonly Graph[];
  /** The means of the graphs' pools, where they are known beforehand. */
  pools: (Means | undefined)[];
  /** Has a back end work out the graphs' link sums. */
  sum(options: SumOptions): Promise<void> | undefined;
  /** Back ends only find that some post has a bad value. This goes through the input to say which. */
  checkValues(): Steps;
}

/** Turns link sums into scores as they come. Room for the scores is made while the back end works. */
export async function collect({ graphs, pools, sum, checkValues }: Collection, options: CallOptions): Promise<Acs[]> {
  const { signal, onProgress } = options;
  let results: Promise<Acs[]> | undefined;
  const room = (): Promise<Acs[]> => {
    results ??= pace(emptyResults(graphs), signal);
    return results;
  };
  try {
    await sum({
      signal,
      onProgress,
      onWait: () => room().catch(() => {}),
      deliver: async (rows) => pace(take(rows, pools, await room()), signal),
    });
  } catch (error) {
    if (error instanceof InputError) await pace(checkValues(), signal);
    throw error;
  }
  return room();
}
