// The way to one device, which all back ends on it share.
import pLimit from "p-limit";
import { type Gpu, gpuFailure } from "../../../device/webgpu/gpu.js";
import type { BufferId, Reply, Submission } from "../../../device/webgpu/protocol.js";

/** One that runs and one behind it, so that the GPU never waits, and a stop waits for little. */
export const IN_FLIGHT = 2;

export type Work = Omit<Submission, "experimental">;

let lastBuffer = 0;

export class Queue {
  /** One caller at a time submits. So all can use the same scratch buffers, as the GPU keeps their order. */
  readonly inTurn = pLimit(1);
  readonly #gpu: Gpu;
  readonly #experimental: boolean;
  readonly #inFlight: Promise<Reply>[] = [];

  constructor(gpu: Gpu, experimental: boolean) {
    this.#gpu = gpu;
    this.#experimental = experimental;
  }

  /** Waits until the next submission may go. */
  async room(): Promise<void> {
    while (this.#inFlight.length >= IN_FLIGHT) await this.#inFlight.shift();
  }

  /** Waits for all that was submitted. */
  async settle(): Promise<void> {
    await Promise.all(this.#inFlight);
  }

  /** Never rejects. Replies come in order. */
  submit(work: Work): Promise<Reply> {
    const reply = this.#gpu.send({ op: "submit", experimental: this.#experimental, ...work });
    this.#inFlight.push(reply);
    return reply;
  }

  /** Buffers of zeros, with these counts of 4-byte words. If one cannot be made, none is. */
  async create(sizes: readonly number[], staging = false): Promise<BufferId[]> {
    if (sizes.length === 0) return [];
    const create = sizes.map((words) => ({ buffer: ++lastBuffer, bytes: 16 * Math.ceil(words / 4), staging }));
    const buffers = create.map(({ buffer }) => buffer);
    const reply = await this.submit({ create });
    if (reply.error) await this.free(buffers);
    checked(reply);
    return buffers;
  }

  async free(buffers: BufferId[]): Promise<void> {
    if (buffers.length > 0) await this.submit({ free: buffers });
  }
}

export function checked(reply: Reply): Reply {
  if (reply.error) throw gpuFailure(reply.error);
  return reply;
}
