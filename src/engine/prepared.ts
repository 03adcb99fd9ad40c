import { copyInSlices, pace, type Steps } from "../base/pace.js";
import type { Backend, HeldGraph, Rows, SumOptions } from "./backend.js";
import { Calls } from "./calls.js";
import { type Means, meansOf } from "./chains.js";
import { checkGraphShape, checkGraphValues, checkPosts, checkValues } from "./check.js";
import { workOfHolding } from "./costs.js";
import { poolJob, unknownJob } from "./jobs.js";
import { collect } from "./results.js";
import { methodOf, sumsTask } from "./sums-task.js";
import type { Chooser, Runner } from "./task.js";
import type { Acs, AcsOptions, CallOptions, FixedGraph, Method, PreparedGraph } from "./types.js";
import { watchInput } from "./watch-input.js";

function* copyFloats(values: Float32Array): Steps<Float32Array> {
  const copy = new Float32Array(values.length);
  yield* copyInSlices(values, copy);
  return copy;
}

/** A checked copy, so that the caller is free to reuse its arrays. */
function* adopt(graph: FixedGraph): Steps<FixedGraph> {
  checkGraphShape(graph);
  const { model, dim, maxChain } = graph;
  const copy: FixedGraph = {
    model,
    dim,
    maxChain,
    knownStances: new Uint8Array(graph.knownStances),
    agree: yield* copyFloats(graph.agree),
    disagree: yield* copyFloats(graph.disagree),
    known: yield* copyFloats(graph.known),
  };
  if (model === "tucker" && graph.core) copy.core = yield* copyFloats(graph.core);
  if (graph.pool) copy.pool = yield* copyFloats(graph.pool);
  yield* checkGraphValues(copy);
  return copy;
}

/** A graph as each back end holds it. Under `auto`, a later batch may go to another back end than the first. */
class Holdings {
  readonly #graph: FixedGraph;
  readonly #held = new Map<Backend, Promise<HeldGraph>>();

  constructor(graph: FixedGraph) {
    this.#graph = graph;
  }

  on(backend: Backend, options: CallOptions = {}): Promise<HeldGraph> {
    let held = this.#held.get(backend);
    if (!held) {
      held = backend.hold(this.#graph, options);
      this.#held.set(backend, held);
      held.catch(() => this.#held.delete(backend));
    }
    return held;
  }

  async release(): Promise<void> {
    const all = [...this.#held.values()];
    this.#held.clear();
    for (const held of await Promise.allSettled(all)) if (held.status === "fulfilled") held.value.release();
  }
}

/** An engine's prepared graphs. Each is freed when it is closed or collected, or when the engine closes. */
export class PreparedGraphs {
  readonly #chooser: Chooser;
  readonly #engineCalls: Calls;
  readonly #live = new Set<Holdings>();
  readonly #collected = new FinalizationRegistry<() => void>((close) => close());

  constructor(chooser: Chooser, engineCalls: Calls) {
    this.#chooser = chooser;
    this.#engineCalls = engineCalls;
  }

  async prepare(given: FixedGraph, method: Method | "auto", options: CallOptions): Promise<PreparedGraph> {
    const graph = await pace(adopt(given), options.signal);
    const pool = await this.#poolMeans(graph, method, options);
    const holdings = new Holdings(graph);
    await this.#chooser.run({ work: () => workOfHolding(graph), run: (backend) => holdings.on(backend, options) });
    this.#live.add(holdings);

    const calls = new Calls("prepared graph");
    const close = (): void => {
      calls.close(() => {
        this.#live.delete(holdings);
        return holdings.release();
      });
    };
    const acs = (unknown: Float32Array, batch: AcsOptions = {}): Promise<Acs> =>
      calls.run(batch, (guarded) =>
        this.#engineCalls.run({}, () =>
          watchInput(this.#chooser, { unknown }, ["unknown"], (runner) =>
            this.#acs(runner, graph, pool, holdings, unknown, methodOf(batch), guarded),
          ),
        ),
      );
    // The function is watched and not the object, since a caller may keep only that.
    this.#collected.register(acs, close);
    return { acs, close };
  }

  async release(): Promise<void> {
    await Promise.all([...this.#live].map((holdings) => holdings.release()));
  }

  async #poolMeans(graph: FixedGraph, method: Method | "auto", options: CallOptions): Promise<Means | undefined> {
    const job = poolJob(graph);
    if (!job) return undefined;
    let means: Means | undefined;
    const deliver = async ([rows]: Iterable<Rows>): Promise<void> => {
      means = await pace(meansOf(rows), options.signal);
    };
    await this.#chooser.run(sumsTask([job], method, false, (on) => on.linkSums([job], { ...options, deliver })));
    return means;
  }

  async #acs(
    runner: Runner,
    graph: FixedGraph,
    pool: Means | undefined,
    holdings: Holdings,
    unknown: Float32Array,
    method: Method | "auto",
    options: CallOptions,
  ): Promise<Acs> {
    const count = checkPosts("unknown", unknown, graph);
    const job = unknownJob(graph, unknown);
    const sum = (all: SumOptions): Promise<void> | undefined => {
      const run = async (backend: Backend): Promise<void> => (await holdings.on(backend)).linkSums(job, all);
      return count > 0 ? runner.run(sumsTask([job], method, true, run)) : undefined;
    };
    const batch = {
      graphs: [{ ...graph, unknown }],
      pools: [pool],
      sum,
      checkValues: () => checkValues(graph, { unknown }),
    };
    return (await collect(batch, options))[0];
  }
}
