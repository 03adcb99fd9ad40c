import { availableParallelism } from "node:os";
import { BackendError } from "../../base/errors.js";
import { pace, type Steps } from "../../base/pace.js";
import {
  type Addon,
  type Control,
  type Handle,
  type Input,
  loadAddon,
  type Outcome,
  type Slot,
} from "../../device/addon.js";
import {
  type Backend,
  countHeads,
  countPosts,
  emptyTopK,
  type HeldGraph,
  PROGRESS_MS,
  type SumJob,
  type SumOptions,
  wholeRows,
} from "../backend.js";
import { badValue } from "../check.js";
import { nativeMs, type Work, workOfHolding, workOfLinks, workOfSums } from "../costs.js";
import type { CallOptions, FixedGraph, Links, TopK } from "../types.js";
import { InputWriter } from "./input.js";

/** Work shorter than this is done in place: handing it to a thread would take as long. */
const IN_PLACE_MS = 0.15;
/** Handing jobs over holds the event loop, so many go in several calls. The first can start meanwhile. */
const JOBS_A_CALL = 128;

/** One or more calls of the addon, as one call of the back end. */
interface Part {
  work: Work;
  writer: InputWriter;
  start(control: Control, input: Input): Outcome;
  /** Runs once this part and those before it have ended well. */
  after?(): Promise<void>;
}

interface Started extends Pick<Part, "after"> {
  outcome: Promise<string>;
}

export class NativeBackend implements Backend {
  readonly name = "native";
  readonly processor = "cpu";
  readonly instructionSet: string;
  readonly threads: number;
  readonly #addon: Addon = loadAddon();
  readonly #engine: Handle;
  readonly #running = new Set<Promise<unknown>>();

  constructor(threads: number = availableParallelism()) {
    const available = this.#addon.instructionSets;
    this.instructionSet = process.env.STANCEGRAPH_ISA || available[0];
    if (!available.includes(this.instructionSet)) {
      throw new BackendError(
        `STANCEGRAPH_ISA asks for ${this.instructionSet}, but this processor runs only ${available.join(", ")}.`,
      );
    }
    this.threads = threads;
    this.#engine = this.#addon.open(available.indexOf(this.instructionSet), threads);
  }

  linkSums(jobs: readonly SumJob[], options: SumOptions, held?: Slot): Promise<void> {
    return this.#run(this.#sumParts(jobs, options, held), Math.ceil(jobs.length / JOBS_A_CALL), options);
  }

  *#sumParts(jobs: readonly SumJob[], { deliver }: SumOptions, held?: Slot): Iterable<Part> {
    for (let first = 0; first < jobs.length; first += JOBS_A_CALL) {
      const some = jobs.slice(first, first + JOBS_A_CALL);
      const writer = new InputWriter();
      for (const job of some) writer.sumJob(job, held !== undefined);
      const sums = new Float32Array(3 * countHeads(some));
      yield {
        work: workOfSums(some, held !== undefined),
        writer,
        start: (control, input) => this.#addon.linkSums(this.#engine, control, ...input, sums, held),
        after: () => deliver(wholeRows(some, sums)),
      };
    }
  }

  async hold(graph: FixedGraph, options: CallOptions): Promise<HeldGraph> {
    const slot = this.#addon.newSlot();
    const writer = new InputWriter().graph(graph, true);
    const start: Part["start"] = (control, input) => this.#addon.hold(this.#engine, control, ...input, slot);
    await this.#run([{ work: workOfHolding(graph), writer, start }], 1, options);
    return {
      linkSums: (job, callOptions) => this.linkSums([job], callOptions, slot),
      release: () => this.#addon.emptySlot(slot),
    };
  }

  async score(links: Links, options: CallOptions): Promise<Float32Array> {
    const matrix = new Float32Array(countPosts(links, links.heads) * countPosts(links, links.tails));
    const writer = new InputWriter().links(links);
    const start: Part["start"] = (control, input) => this.#addon.score(this.#engine, control, ...input, matrix);
    await this.#run([{ work: workOfLinks(links), writer, start }], 1, options);
    return matrix;
  }

  async topK(links: Links, k: number, options: CallOptions): Promise<TopK> {
    const writer = new InputWriter().links(links, { value: k });
    const { indices, scores } = await pace(emptyTopK(links, k), options.signal);
    const start: Part["start"] = (control, input) => this.#addon.topK(this.#engine, control, ...input, indices, scores);
    await this.#run([{ work: workOfLinks(links, k), writer, start }], 1, options);
    return { indices, scores };
  }

  async close(): Promise<void> {
    await Promise.all(this.#running);
    this.#addon.close(this.#engine);
  }

  async #run(
    parts: Iterable<Part>,
    count: number,
    { signal, onProgress, onWait }: Omit<SumOptions, "deliver">,
  ): Promise<void> {
    const controls: Int32Array[] = [];
    const stop = (): void => {
      for (const control of controls) Atomics.store(control, 0, 1);
    };
    // The first part to fail stops the others.
    let failure = "";
    const fail = (reason: string): void => {
      failure ||= reason;
      stop();
    };
    const done = (): number => controls.reduce((sum, control) => sum + Atomics.load(control, 1), 0) / (1e6 * count);
    const timer = onProgress && setInterval(() => onProgress(done()), PROGRESS_MS);
    signal?.addEventListener("abort", stop);
    try {
      const started = await pace(this.#start(parts, controls, fail), signal);
      if (controls.length > 0) onWait?.();
      for (const { outcome, after } of started) {
        const stopped = await outcome;
        signal?.throwIfAborted();
        if (stopped)
          throw failure === "bad value" ? badValue() : new BackendError(`The native back end failed: ${failure}.`);
        await after?.();
      }
    } finally {
      stop();
      clearInterval(timer);
      signal?.removeEventListener("abort", stop);
    }
  }

  *#start(parts: Iterable<Part>, controls: Int32Array[], fail: (reason: string) => void): Steps<Started[]> {
    const started: Started[] = [];
    for (const { work, writer, start, after } of parts) {
      if (started.length > 0) yield;
      const control = nativeMs(work, 1) < IN_PLACE_MS ? undefined : new Int32Array(2);
      const input = control ? yield* writer.copied() : writer.inPlace();
      if (control) controls.push(control);
      const outcome = Promise.resolve(start(control, input)).then((reason) => {
        this.#running.delete(outcome);
        if (reason) fail(reason);
        return reason;
      });
      this.#running.add(outcome);
      started.push({ outcome, after });
    }
    return started;
  }
}
