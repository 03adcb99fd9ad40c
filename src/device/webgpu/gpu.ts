import { Worker } from "node:worker_threads";
import { BackendError } from "../../base/errors.js";
import { packagePath } from "../../base/package-path.js";
import { type Command, type Reply, SHARED } from "./protocol.js";

const running = new Set<Int32Array>();

/** Node ends a thread wherever it is, and inside Dawn that aborts the process. So let each thread come out first. */
function beforeExit(): void {
  for (const shared of running) Atomics.store(shared, SHARED.exiting, 1);
  for (const shared of running) Atomics.wait(shared, SHARED.busy, 1, 10_000);
}

/** The engine's end of the GPU thread. It keeps the process alive only while a reply is due. */
export class Gpu {
  readonly shared = new Int32Array(new SharedArrayBuffer(4 * SHARED.size));
  readonly #worker: Worker;
  readonly #waiting: ((reply: Reply) => void)[] = [];
  #ended: string | undefined;

  constructor() {
    // The caller's flags, such as --input-type, are not meant for this thread.
    const options = { workerData: this.shared, execArgv: [] };
    this.#worker = new Worker(packagePath("dist/device/webgpu/thread/main.js"), options);
    this.#worker.on("message", (reply: Reply) => {
      this.#waiting.shift()?.(reply);
      if (this.#waiting.length === 0) this.#worker.unref();
    });
    this.#worker.on("error", (error: Error) => this.#end(error.message));
    this.#worker.on("exit", () => this.#end("its thread has ended"));
    if (running.size === 0) process.on("exit", beforeExit);
    running.add(this.shared);
  }

  /** Never rejects: a failure is in the reply. */
  send(command: Command): Promise<Reply> {
    if (this.#ended) return Promise.resolve({ error: this.#ended });
    if (this.#waiting.length === 0) this.#worker.ref();
    this.#worker.postMessage(command, "chunk" in command ? [command.chunk] : []);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  async close(): Promise<void> {
    await this.send({ op: "destroy" });
    await this.#worker.terminate();
  }

  #end(reason: string): void {
    this.#ended ??= reason;
    for (const resolve of this.#waiting.splice(0)) resolve({ error: this.#ended });
    running.delete(this.shared);
    if (running.size === 0) process.off("exit", beforeExit);
  }
}

export function gpuFailure(reason: string): BackendError {
  return new BackendError(`The webgpu back end failed: ${reason.replace(/\.$/, "")}.`);
}
