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
import type { Chooser } from "./task.js";
import type { CallOptions, Engine, EngineOptions, Links, TopK } from "./types.js";
import { BACKENDS } from "./types.js";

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

export function engineOn(chooser: Chooser, warnings: readonly string[] = []): Engine {
  const calls = new Calls("engine");
  const prepared = new PreparedGraphs(chooser, calls);
  return {
    get backend() {
      return chooser.current;
    },
    warnings,
    acs: (graph, given = {}) =>
      calls.run(given, async (options) => (await acsOfGraphs(chooser, [graph], false, methodOf(given), options))[0]),
    acsMany: (graphs, given = {}) =>
      calls.run(given, (options) => acsOfGraphs(chooser, graphs, true, methodOf(given), options)),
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
  if (options.onWarning !== undefined && typeof options.onWarning !== "function") {
    throw new InputError("onWarning must be a function.");
  }
  const warnings: string[] = [];
  return engineOn(await openChooser(options, warnInto(warnings, options.onWarning)), warnings);
}
