import { isMainThread } from "node:worker_threads";
import { GpuError } from "../../base/errors.js";
import type { Link } from "./link.js";
import { ProcessLink } from "./process/link.js";
import type { Command, Reply } from "./protocol.js";
import { ThreadLink } from "./thread/link.js";

/** Sends commands to one WebGPU device. It keeps the process alive only while a reply is due. */
export class Gpu {
  readonly #link: Link;
  readonly #waiting: ((reply: Reply) => void)[] = [];
  #ended: string | undefined;
  #lost = false;
  #abandoned = false;

  /** With `ownProcess`, a driver that crashes ends only that process. */
  constructor(ownProcess = false) {
    // Ending a thread inside Dawn aborts the process. A worker's threads end with it, and nothing gives notice of that.
    this.#link = new (isMainThread && !ownProcess ? ThreadLink : ProcessLink)({
      reply: (reply) => {
        this.#lost ||= reply.lost === true;
        this.#waiting.shift()?.(reply);
        if (this.#waiting.length === 0) this.#link.keepAlive(false);
      },
      end: (reason) => this.#end(reason),
    });
    this.#link.keepAlive(false);
  }

  get usable(): boolean {
    return !this.#lost && !this.#ended;
  }

  /** Never rejects: a failure is in the reply. */
  send(command: Command): Promise<Reply> {
    if (this.#ended) return Promise.resolve({ error: this.#ended });
    this.#link.post(command);
    if (this.#waiting.length === 0) this.#link.keepAlive(true);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Cuts the running command short, and those that follow until `resume`. Each still gets its reply. */
  stop(): void {
    this.#link.setStopped(true);
  }

  resume(): void {
    this.#link.setStopped(false);
  }

  /** The share of the running command that is done, as last reported. */
  get progress(): number {
    return this.#link.progress;
  }

  resetProgress(): void {
    this.#link.progress = 0;
  }

  async close(): Promise<void> {
    await this.send({ op: "destroy" });
    this.#ended ??= "it is closed";
    if (!this.#abandoned) await this.#link.end();
  }

  /** Gives up on a process that does not answer. It ends when its driver lets it, and nothing waits for that. */
  abandon(reason: string): void {
    this.#abandoned = true;
    this.#end(reason);
    this.#link.end();
    this.#link.keepAlive(false);
  }

  #end(reason: string): void {
    this.#ended ??= reason;
    for (const resolve of this.#waiting.splice(0)) resolve({ error: this.#ended });
  }
}

export function gpuFailure(reason: string): GpuError {
  return new GpuError(`The webgpu back end failed: ${reason.replace(/\.$/, "")}.`);
}
