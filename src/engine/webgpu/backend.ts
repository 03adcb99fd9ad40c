import type { Gpu } from "../../device/webgpu/gpu.js";
import type { Adapter } from "../../device/webgpu/protocol.js";
import { Session } from "../../device/webgpu/session.js";
import { type OpenGpu, shareGpu } from "../../device/webgpu/sharing.js";
import { type Backend, type HeldGraph, PROGRESS_MS, type Processor, type SumJob, type SumOptions } from "../backend.js";
import type { CallOptions, FixedGraph, Links, TopK } from "../types.js";
import { holdGraph, linkSums } from "./link-sums.js";
import { score, topK } from "./links.js";

/** Spare memory is given back after this long without a call. */
const IDLE_MS = 1000;

export class WebGpuBackend implements Backend {
  readonly name = "webgpu";
  readonly gpu: Gpu;
  readonly adapter: Adapter;
  readonly #release: OpenGpu["release"];
  /** They carry data to Dawn and back, and are kept from call to call. */
  readonly #chunks: ArrayBuffer[] = [];
  #idle: NodeJS.Timeout | undefined;
  /** Calls take turns: one fills the GPU. */
  #queue: Promise<unknown> = Promise.resolve();

  static async open(): Promise<WebGpuBackend> {
    return new WebGpuBackend(await shareGpu("engine"));
  }

  private constructor({ gpu, adapter, release }: OpenGpu) {
    this.gpu = gpu;
    this.adapter = adapter;
    this.#release = release;
  }

  get processor(): Processor {
    return this.adapter.software ? "cpu" : "gpu";
  }

  linkSums(jobs: readonly SumJob[], options: SumOptions): Promise<void> {
    return this.#inTurn(options, (session) => linkSums(session, jobs, options));
  }

  hold(graph: FixedGraph, options: CallOptions): Promise<HeldGraph> {
    return this.#inTurn(options, async (session) => {
      const [parts, buffers] = await holdGraph(session, graph);
      const free = session.keep(buffers);
      return {
        linkSums: (job, later) => this.#inTurn(later, (next) => linkSums(next, [job], later, parts)),
        release: () => {
          free();
          this.#trimWhenIdle();
        },
      };
    });
  }

  score(links: Links, options: CallOptions): Promise<Float32Array> {
    return this.#inTurn(options, (session) => score(session, links));
  }

  topK(links: Links, k: number, options: CallOptions): Promise<TopK> {
    return this.#inTurn(options, (session) => topK(session, links, k));
  }

  async close(): Promise<void> {
    await this.#queue;
    clearTimeout(this.#idle);
    this.gpu.send({ op: "trim" });
    await this.#release();
  }

  #trimWhenIdle(): void {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => {
      this.#chunks.length = 0;
      this.gpu.send({ op: "trim" });
    }, IDLE_MS).unref();
  }

  #inTurn<Result>(options: CallOptions, call: (session: Session) => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(() => this.#run(options, call));
    this.#queue = result.then(
      () => {},
      // What a failed or stopped call sent ahead must be over before the next one lifts the stop.
      () => this.gpu.send({ op: "finish" }),
    );
    return result;
  }

  async #run<Result>(
    { signal, onProgress }: CallOptions,
    call: (session: Session) => Promise<Result>,
  ): Promise<Result> {
    signal?.throwIfAborted();
    clearTimeout(this.#idle);
    const session = new Session(this.gpu, this.adapter, this.#chunks, signal);
    const stop = (): void => this.gpu.stop();
    const timer = onProgress && setInterval(() => onProgress(session.progress), PROGRESS_MS);
    this.gpu.resume();
    signal?.addEventListener("abort", stop);
    try {
      return await call(session);
    } catch (error) {
      stop();
      throw error;
    } finally {
      clearInterval(timer);
      signal?.removeEventListener("abort", stop);
      session.free();
      this.#trimWhenIdle();
    }
  }
}
