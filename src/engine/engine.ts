import { InputError } from "../base/errors.js";
import { pace } from "../base/pace.js";
import { warnInto } from "../base/warnings.js";
import { countPosts } from "./backend.js";
import { Calls } from "./calls.js";
import { checkCount, checkLinks, checkName, checkObject, LIMITS } from "./check.js";
import { openChooser } from "./chooser.js";
import { workOfLinks } from "./costs.js";
import { acsOfGraphs } from "./graphs.js";
import { PreparedGraphs } from "./prepared.js";
import { methodOf } from "./sums-task.js";
import type { Chooser, Runner } from "./task.js";
import type { CallOptions, Engine, EngineOptions, Links, TopK } from "./types.js";
import { BACKENDS } from "./types.js";
import { FIXED_GRAPH_ARRAYS, GRAPH_ARRAYS, LINK_ARRAYS, watchInput } from "./watch-input.js";

async function score(runner: Runner, links: Links, options: CallOptions): Promise<Float32Array> {
  await pace(checkLinks(links), options.signal);
  if (links.heads.length === 0 || links.tails.length === 0) return new Float32Array();
  return runner.run({ work: () => workOfLinks(links), run: (backend) => backend.score(links, options) });
}

async function topK(runner: Runner, links: Links, k: number, options: CallOptions): Promise<TopK> {
  await pace(checkLinks(links, { value: k }), options.signal);
  if (countPosts(links, links.heads) === 0) return { indices: new Uint32Array(), scores: new Float32Array() };
  return runner.run({ work: () => workOfLinks(links, k), run: (backend) => backend.topK(links, k, options) });
}

export function engineOn(chooser: Chooser, warnings: readonly string[] = []): Engine {
  const calls = new Calls("engine");
  const prepared = new PreparedGraphs(chooser, calls);
  const call = <Result>(
    input: object,
    arrays: readonly string[],
    given: CallOptions,
    work: (runner: Runner, options: CallOptions) => Promise<Result>,
  ): Promise<Result> =>
    calls.run(given, (options) => watchInput(chooser, input, arrays, (runner) => work(runner, options)));
  return {
    get backend() {
      return chooser.current;
    },
    warnings,
    acs: (graph, given = {}) =>
      call(graph, GRAPH_ARRAYS, given, async (runner, options) => {
        const [result] = await acsOfGraphs(runner, [graph], false, methodOf(given), options);
        return result;
      }),
    acsMany: (graphs, given = {}) =>
      call(graphs, GRAPH_ARRAYS, given, (runner, options) =>
        acsOfGraphs(runner, graphs, true, methodOf(given), options),
      ),
    prepare: (graph, given = {}) =>
      call(graph, FIXED_GRAPH_ARRAYS, given, (_, options) => prepared.prepare(graph, methodOf(given), options)),
    score: (links, given = {}) => call(links, LINK_ARRAYS, given, (runner, options) => score(runner, links, options)),
    topK: (links, k, given = {}) =>
      call(links, LINK_ARRAYS, given, (runner, options) => topK(runner, links, k, options)),
    close: () => calls.close(() => prepared.release().then(() => chooser.close())),
  };
}

/** Opens an engine. A back end that is named and cannot run is an error that says why. */
export async function createEngine(options: EngineOptions = {}): Promise<Engine> {
  checkObject("options", options);
  checkName("backend", options.backend ?? "auto", ["auto", ...BACKENDS]);
  if (options.threads !== undefined) checkCount("threads", options.threads, LIMITS.threads);
  if (options.onWarning !== undefined && typeof options.onWarning !== "function") {
    throw new InputError("onWarning must be a function.");
  }
  const warnings: string[] = [];
  return engineOn(await openChooser(options, warnInto(warnings, options.onWarning)), warnings);
}
