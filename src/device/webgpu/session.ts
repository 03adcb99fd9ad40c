import { pace, type Steps } from "../../base/pace.js";
import { prefault } from "../prefault.js";
import { type Gpu, gpuFailure } from "./gpu.js";
import type { Adapter, BufferId, Command, Reply, Run } from "./protocol.js";

/** A multiple of three, so that a chunk holds whole rows of link sums. */
const CHUNK_WORDS = 3 << 16;
/** Chunks on their way at once: enough to keep Dawn busy for a turn of the event loop. */
const MOST_CHUNKS = 32;

export type Words = Float32Array | Uint32Array;

/** Walks through a list of arrays as if it were one. */
class Cursor {
  readonly #arrays: readonly Words[];
  #index = 0;
  #offset = 0;

  constructor(arrays: readonly Words[]) {
    this.#arrays = arrays;
  }

  /** Hands the next `words` to `visit` in pieces, each with its twin in the chunk. */
  *advance(chunk: ArrayBuffer, words: number, visit: (own: Words, inChunk: Words) => void): Steps {
    for (let done = 0, pieces = 1; done < words; pieces++) {
      const array = this.#arrays[this.#index];
      const count = Math.min(words - done, array.length - this.#offset);
      const View = array instanceof Uint32Array ? Uint32Array : Float32Array;
      visit(array.subarray(this.#offset, this.#offset + count), new View(chunk, 4 * done, count));
      done += count;
      this.#offset += count;
      if (this.#offset === array.length) [this.#index, this.#offset] = [this.#index + 1, 0];
      if (pieces % 1024 === 0) yield;
    }
  }
}

function countWords(arrays: readonly Words[]): number {
  return arrays.reduce((sum, array) => sum + array.length, 0);
}

let lastBuffer = 0;

/** One call's use of the GPU. Commands are sent ahead, and the first failure shows at the next wait. */
export class Session {
  readonly adapter: Adapter;
  readonly signal: AbortSignal | undefined;
  #share = { from: 0, size: 0 };
  readonly #gpu: Gpu;
  readonly #spareChunks: ArrayBuffer[];
  readonly #buffers = new Set<BufferId>();
  readonly #writes: Promise<unknown>[] = [];
  #failure: string | undefined;

  constructor(gpu: Gpu, adapter: Adapter, spareChunks: ArrayBuffer[], signal: AbortSignal | undefined) {
    this.#gpu = gpu;
    this.adapter = adapter;
    this.#spareChunks = spareChunks;
    this.signal = signal;
  }

  /** The most 4-byte words that one buffer may hold. */
  get mostWords(): number {
    return this.adapter.bindingBytes / 4;
  }

  /** Says that the next runs stand for the next `size` of the call's progress. */
  advance(size: number): void {
    this.#share = { from: this.#share.from + this.#share.size, size };
    this.#gpu.resetProgress();
  }

  get progress(): number {
    return this.#share.from + this.#share.size * this.#gpu.progress;
  }

  create(words: number, zeroed = false): BufferId {
    const buffer = ++lastBuffer;
    this.#buffers.add(buffer);
    this.#send({ op: "create", buffer, bytes: 4 * words, zeroed });
    return buffer;
  }

  /** Frees the session's buffers, or those made since `mark`. */
  free(mark = 0): void {
    for (const buffer of this.#buffers) {
      if (buffer > mark && this.#buffers.delete(buffer)) this.#gpu.send({ op: "free", buffer });
    }
  }

  mark(): number {
    return lastBuffer;
  }

  /** Lets buffers outlive the session. The function frees them. */
  keep(buffers: readonly BufferId[]): () => void {
    const gpu = this.#gpu;
    for (const buffer of buffers) this.#buffers.delete(buffer);
    return () => {
      for (const buffer of buffers) gpu.send({ op: "free", buffer });
    };
  }

  /** A new buffer that holds the arrays, one after another. */
  async upload(arrays: readonly Words[]): Promise<BufferId> {
    const total = countWords(arrays);
    const buffer = this.create(total);
    const cursor = new Cursor(arrays);
    for (let at = 0; at < total; at += CHUNK_WORDS) {
      if (this.#writes.length >= MOST_CHUNKS) await this.#writes.shift();
      const words = Math.min(CHUNK_WORDS, total - at);
      const chunk = this.#takeChunk();
      await pace(
        cursor.advance(chunk, words, (own, inChunk) => inChunk.set(own)),
        this.signal,
      );
      const written = this.#send({ op: "write", buffer, offset: 4 * at, bytes: 4 * words, chunk });
      this.#writes.push(written.then((reply) => reply.chunk && this.#spareChunks.push(reply.chunk)));
    }
    return buffer;
  }

  run(runs: Run[]): void {
    this.#send({ op: "run", runs });
  }

  /** Waits for all that was sent, and throws if any of it failed. */
  async finish(fetch?: { buffer: BufferId; bytes: number }): Promise<void> {
    this.#check(await this.#send({ op: "finish", fetch }));
  }

  /** Waits for all that was sent, then hands the buffer's first `total` words to `take`, a chunk at a time. */
  async stream(
    buffer: BufferId,
    total: number,
    take: (chunk: ArrayBuffer, words: number) => Promise<void>,
  ): Promise<void> {
    const reads: Promise<Reply>[] = [];
    this.#send({ op: "finish", fetch: { buffer, bytes: 4 * total } });
    for (let at = 0, asked = 0; at < total; at += CHUNK_WORDS) {
      for (; asked < total && reads.length < MOST_CHUNKS; asked += CHUNK_WORDS) {
        const bytes = 4 * Math.min(CHUNK_WORDS, total - asked);
        reads.push(this.#send({ op: "read", offset: 4 * asked, bytes, chunk: this.#takeChunk() }));
      }
      const chunk = this.#check(await (reads.shift() as Promise<Reply>)).chunk as ArrayBuffer;
      await take(chunk, Math.min(CHUNK_WORDS, total - at));
      this.#spareChunks.push(chunk);
    }
  }

  /** Waits for all that was sent, then fills fresh arrays from the buffer, one after another. */
  download(buffer: BufferId, arrays: readonly Words[]): Promise<void> {
    const cursor = new Cursor(arrays);
    const ready = pace(prefault(arrays));
    return this.stream(buffer, countWords(arrays), async (chunk, words) => {
      await ready;
      await pace(
        cursor.advance(chunk, words, (own, inChunk) => own.set(inChunk)),
        this.signal,
      );
    });
  }

  #takeChunk(): ArrayBuffer {
    return this.#spareChunks.pop() ?? new ArrayBuffer(4 * CHUNK_WORDS);
  }

  async #send(command: Command): Promise<Reply> {
    const reply = await this.#gpu.send(command);
    this.#failure ??= reply.error;
    return reply;
  }

  #check(reply: Reply): Reply {
    this.signal?.throwIfAborted();
    if (this.#failure) throw gpuFailure(this.#failure);
    return reply;
  }
}
