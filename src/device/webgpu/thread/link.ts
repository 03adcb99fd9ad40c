import { Worker } from "node:worker_threads";
import { packagePath } from "../../../base/package-path.js";
import type { Link, LinkListener } from "../link.js";
import type { Command } from "../protocol.js";
import { SHARED } from "./shared.js";

const running = new Set<Int32Array>();

/** Node ends a thread wherever it is, and inside Dawn that aborts the process. So let each thread come out first. */
function beforeExit(): void {
  for (const shared of running) Atomics.store(shared, SHARED.exiting, 1);
  for (const shared of running) Atomics.wait(shared, SHARED.busy, 1, 10_000);
}

/** Dawn on a thread of this process. Only the main thread hears of the exit in time to use it. */
export class ThreadLink implements Link {
  readonly #shared = new Int32Array(new SharedArrayBuffer(4 * SHARED.size));
  readonly #worker: Worker;

  constructor(listener: LinkListener) {
    // The caller's flags, such as --input-type, are not meant for this thread.
    const options = { workerData: this.#shared, execArgv: [] };
    this.#worker = new Worker(packagePath("dist/device/webgpu/thread/main.js"), options);
    this.#worker.on("message", listener.reply);
    this.#worker.on("error", (error: Error) => listener.end(error.message));
    this.#worker.on("exit", () => {
      running.delete(this.#shared);
      if (running.size === 0) process.off("exit", beforeExit);
      listener.end("its thread has ended");
    });
    if (running.size === 0) process.on("exit", beforeExit);
    running.add(this.#shared);
  }

  get progress(): number {
    return Atomics.load(this.#shared, SHARED.done) / 1e6;
  }

  set progress(done: number) {
    Atomics.store(this.#shared, SHARED.done, 1e6 * done);
  }

  post(command: Command): void {
    const data = "chunk" in command ? command.chunk : command.op === "submit" && command.write?.data;
    this.#worker.postMessage(command, data ? [data] : []);
  }

  setStopped(stopped: boolean): void {
    Atomics.store(this.#shared, SHARED.stop, Number(stopped));
  }

  keepAlive(alive: boolean): void {
    if (alive) this.#worker.ref();
    else this.#worker.unref();
  }

  async end(): Promise<void> {
    await this.#worker.terminate();
  }
}
