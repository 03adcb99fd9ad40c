// The memories that stay on the device. Each goes up when a program first names it.
import { gpuFailure } from "../../../device/webgpu/gpu.js";
import type { BufferId, Reply } from "../../../device/webgpu/protocol.js";
import type { Memory, View } from "../../program.js";
import { bytesOf } from "../../tensor.js";
import { pieces } from "./launch.js";
import { checked, type Queue } from "./queue.js";
import type { Workspace } from "./workspace.js";

/** Copying this many takes the event loop about a millisecond. */
const CHUNK_WORDS = 2 ** 20;

interface Chunk {
  buffer: BufferId;
  offset: number;
  /** Its part of the memory's data. */
  bytes: Uint8Array;
}

export class KeptMemories {
  readonly #queue: Queue;
  readonly #mostWords: number;
  readonly #pages = new WeakMap<Memory, BufferId[]>();
  /** Of the tables that outgrow one buffer. */
  readonly #pageWords = new WeakMap<Memory, number>();
  readonly #live = new Set<BufferId[]>();
  readonly #collector = new FinalizationRegistry<BufferId[]>((pages) => this.#free([pages]));

  constructor(queue: Queue, mostWords: number) {
    this.#queue = queue;
    this.#mostWords = mostWords;
  }

  /** Cuts a large table into pages of whole rows, and gives the rows of one. */
  readonly paging = ({ memory, dims: [rows, width] }: View): number => {
    if (memory.life !== "kept" || memory.size <= this.#mostWords) return rows;
    const pageRows = Math.floor(this.#mostWords / width);
    this.#pageWords.set(memory, pageRows * width);
    return pageRows;
  };

  bufferOf(memory: Memory, page?: number): BufferId {
    const pages = this.#pages.get(memory) as BufferId[];
    if (pages.length > 1 && page === undefined) throw gpuFailure(`a weight of ${memory.size} numbers is too large`);
    return pages[page ?? 0];
  }

  /** Brings up those that are not there yet. */
  async upload(memories: Iterable<Memory>, signal?: AbortSignal): Promise<void> {
    const missing = [...memories].filter((memory) => !this.#pages.has(memory));
    if (missing.length === 0) return;
    const sizes = missing.map((memory) => this.#pageSizes(memory));
    const buffers = await this.#queue.create(sizes.flat());
    const pages = sizes.map(({ length }) => buffers.splice(0, length));
    for (const own of pages) this.#live.add(own);
    const chunks = missing.flatMap((memory, at) => this.#chunksOf(memory, pages[at]));
    try {
      await this.#eachChunk(chunks, ({ buffer, offset, bytes }) => {
        signal?.throwIfAborted();
        return this.#queue.submit({ write: { buffer, offset, data: bytes.slice().buffer } });
      });
    } catch (error) {
      await this.#free(pages);
      throw error;
    }
    for (const [at, memory] of missing.entries()) {
      this.#pages.set(memory, pages[at]);
      this.#collector.register(memory, pages[at]);
    }
  }

  /** Brings their `data` up to date. */
  async fetch(memories: readonly Memory[], workspace: Workspace): Promise<void> {
    const chunks = memories.flatMap((memory) => {
      const pages = this.#pages.get(memory);
      memory.data ??= new Float32Array(memory.size);
      return pages ? this.#chunksOf(memory, pages) : [];
    });
    await workspace.prepareReads(CHUNK_WORDS);
    await this.#eachChunk(chunks, async ({ buffer, offset, bytes }) => {
      const reply = await workspace.read({ buffer, offset, bytes: bytes.length });
      if (reply.chunk) bytes.set(new Uint8Array(reply.chunk));
      return { error: reply.error };
    });
  }

  clear(): Promise<void> {
    return this.#free([...this.#live]);
  }

  #pageSizes(memory: Memory): number[] {
    const { size } = memory;
    const words = this.#pageWords.get(memory) ?? this.#mostWords;
    return Array.from({ length: pieces(size, words) }, (_, page) => Math.min(words, size - page * words));
  }

  #chunksOf(memory: Memory, pages: readonly BufferId[]): Chunk[] {
    const { data } = memory;
    const sizes = data ? this.#pageSizes(memory) : [];
    return sizes.flatMap((size, page) => {
      const own = (data as Float32Array).subarray(page * sizes[0], page * sizes[0] + size);
      return Array.from({ length: pieces(size, CHUNK_WORDS) }, (_, at) => ({
        buffer: pages[page],
        offset: 4 * at * CHUNK_WORDS,
        bytes: bytesOf(own.subarray(at * CHUNK_WORDS, (at + 1) * CHUNK_WORDS)),
      }));
    });
  }

  async #eachChunk(chunks: readonly Chunk[], move: (chunk: Chunk) => Promise<Reply>): Promise<void> {
    const replies: Promise<Reply>[] = [];
    for (const chunk of chunks) {
      await this.#queue.room();
      replies.push(move(chunk));
    }
    (await Promise.all(replies)).forEach(checked);
  }

  #free(pages: readonly BufferId[][]): Promise<void> {
    return this.#queue.free(pages.filter((own) => this.#live.delete(own)).flat());
  }
}
