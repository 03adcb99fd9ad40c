// The model in a folder, followed through `learn` and `train`.

import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { AnnotationOptions } from "../../model/annotate.js";
import { type Model, openModel } from "../../model/model.js";
import { resolveRuntime } from "../../model/runtime.js";
import type { RunOptions } from "../../systems/system.js";
import { warnUnusedInScoring } from "../../systems/unused-options.js";
import { loadStamped, type StampedModel, stampOf } from "../model-files.js";
import { type Batcher, batcher, type Label } from "./batcher.js";
import type { Metrics } from "./metrics.js";

/** Polling works on shared folders too, and through a folder's replacement, where a watch does not. */
const POLL_MS = 250;
/** Enough to start every encoding thread, so that no request waits for one. */
const WARMING = { perThread: 16, most: 512 };

export interface LiveOptions extends RunOptions, AnnotationOptions {
  /** Told the hash of each model that is taken up after the first. */
  onReload?(hash: string): void;
}

export interface Version extends StampedModel {
  predict: Batcher;
}

export interface LiveModel {
  current(): Version;
  /** The version stays open until `work` ends, so that all of a request's rows come from one model. */
  use<T>(work: (version: Version) => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export async function followModel(given: string, options: LiveOptions, metrics: Metrics): Promise<LiveModel> {
  const folder = resolve(given);
  const runtime = await resolveRuntime(options);
  // A server runs for long, and no request should wait while a GPU starts.
  await runtime.placement.expect(Infinity);
  // The warning of a new claim quotes it, and nothing that a client sends is logged.
  const silent = { emotion: options.emotion, onWarning: undefined, onProgress: undefined };

  function warm(model: Model): Promise<unknown> {
    const length = Math.min(WARMING.most, WARMING.perThread * runtime.threads);
    const claimOf = (at: number): string => model.claims[at] ?? model.claims[0] ?? "This is a claim.";
    return model.predict(
      Array.from({ length }, (_, at) => ({ id: "", text: String(at), claim: claimOf(at) })),
      silent,
    );
  }

  async function load(): Promise<Version & { busy: Set<Promise<unknown>> }> {
    // A model that reads parses has none for made-up posts.
    const loaded = await loadStamped(folder, () => openModel(folder, runtime), options.parses ? undefined : warm);
    const busy = new Set<Promise<unknown>>();
    const label: Label = (pairs, evidence) => {
      metrics.batchRows.observe(pairs.length);
      return during(busy, loaded.model.predict(pairs, { ...silent, evidence }));
    };
    return { ...loaded, busy, predict: batcher(label, loaded.model.needsWholeInput) };
  }

  async function retire({ busy, model }: typeof current): Promise<void> {
    while (busy.size > 0) await Promise.allSettled(busy);
    await model.close();
  }

  async function follow(signal: AbortSignal): Promise<void> {
    let tried = current.stamp;
    while (await sleep(POLL_MS, true, { signal, ref: false }).catch(() => false)) {
      const stamp = await stampOf(folder);
      if (stamp === tried || stamp === "") continue;
      tried = stamp;
      try {
        const old = current;
        current = await load();
        tried = current.stamp;
        metrics.reloads.inc({ result: "ok" });
        options.onReload?.(current.model.hash);
        // Waiting here keeps at most two models in memory.
        await retire(old);
      } catch (error) {
        metrics.reloads.inc({ result: "failed" });
        options.onWarning?.(`The changed model cannot be used, so the last one stays: ${(error as Error).message}`);
      }
    }
  }

  let current = await load();
  if (current.model.info) warnUnusedInScoring(current.model.info.settings.system, options);
  const stop = new AbortController();
  const following = follow(stop.signal);
  return {
    current: () => current,
    use: (work) => during(current.busy, work(current)),
    async close() {
      stop.abort();
      await following;
      await retire(current);
    },
  };
}

function during<T>(busy: Set<Promise<unknown>>, work: Promise<T>): Promise<T> {
  busy.add(work);
  return work.finally(() => busy.delete(work));
}
