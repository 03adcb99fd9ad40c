// The buffers that every program on a device uses in its turn. They only grow, so like programs allocate nothing.
import { gpuFailure } from "../../../device/webgpu/gpu.js";
import { DEFAULT_BINDING_BYTES } from "../../../device/webgpu/limits.js";
import type { BufferId, Reply, Submission } from "../../../device/webgpu/protocol.js";
import { IN_FLIGHT, type Queue, type Work } from "./queue.js";

export const MOST_WORDS = DEFAULT_BINDING_BYTES / 4;
const SMALL = 2 ** 20;

interface Held {
  buffer: BufferId;
  words: number;
}

/** Leaves room for a batch that is a little larger. Small values vary most, as many have a row for each sequence. */
function roomFor(words: number): number {
  if (words > MOST_WORDS) throw gpuFailure(`a value of ${words} numbers is larger than a buffer may be`);
  if (words <= SMALL / 2) return Math.max(1024, 2 ** Math.ceil(Math.log2(2 * words)));
  const step = 2 ** (Math.floor(Math.log2(words)) - 2);
  return Math.min(MOST_WORDS, Math.ceil(words / step) * step);
}

export class Workspace {
  readonly #queue: Queue;
  readonly #scratch: Held[] = [];
  readonly #ends: Held[] = [];
  readonly #staging: Held[] = [];
  #reads = 0;

  constructor(queue: Queue) {
    this.#queue = queue;
  }

  /** A buffer for each slot. The largest slot gets the largest buffer, and so on down. */
  async scratch(sizes: readonly number[]): Promise<BufferId[]> {
    const order = [...sizes.keys()].sort((a, b) => sizes[b] - sizes[a]);
    await this.#grow(
      this.#scratch,
      order.map((slot) => sizes[slot]),
    );
    const buffers = new Array<BufferId>(sizes.length);
    for (const [rank, slot] of order.entries()) buffers[slot] = this.#scratch[rank].buffer;
    return buffers;
  }

  /** One buffer for all that goes up with a program, and one for all that comes back. */
  async ends(upWords: number, backWords: number): Promise<BufferId[]> {
    await this.#grow(this.#ends, [upWords, backWords]);
    await this.prepareReads(backWords);
    return this.#ends.map(({ buffer }) => buffer);
  }

  prepareReads(words: number): Promise<void> {
    return this.#grow(this.#staging, new Array(IN_FLIGHT).fill(words), true);
  }

  /** Submits `work` and then reads. The queue must have room, which means that the next staging buffer is free. */
  read(read: Omit<NonNullable<Submission["read"]>, "staging">, work?: Work): Promise<Reply> {
    return this.#queue.submit({ ...work, read: { ...read, staging: this.#staging[this.#reads++ % IN_FLIGHT].buffer } });
  }

  async clear(): Promise<void> {
    await this.#queue.settle();
    const held = [this.#scratch, this.#ends, this.#staging].flatMap((list) => list.splice(0));
    await this.#queue.free(held.map(({ buffer }) => buffer));
  }

  async #grow(held: Held[], sizes: readonly number[], staging = false): Promise<void> {
    const short = [...sizes.keys()].filter((at) => !held[at] || held[at].words < sizes[at]);
    if (short.length === 0) return;
    const rooms = short.map((at) => roomFor(sizes[at]));
    // This waits for all earlier work, so nothing is still reading from the buffers that go.
    const buffers = await this.#queue.create(rooms, staging);
    const outgrown = short.flatMap((at) => held[at]?.buffer ?? []);
    for (const [place, at] of short.entries()) held[at] = { buffer: buffers[place], words: rooms[place] };
    await this.#queue.free(outgrown);
  }
}
