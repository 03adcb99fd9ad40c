// Runs a program on a GPU: one upload of its inputs and arguments, its dispatches, and one readback.
import { BackendError } from "../../../base/errors.js";
import type { Gpu } from "../../../device/webgpu/gpu.js";
import { ARGUMENT_BYTES, type BufferId, type Dispatch, type Reply } from "../../../device/webgpu/protocol.js";
import { type OpenGpu, shareGpu } from "../../../device/webgpu/sharing.js";
import type { Backend, Memory, Program } from "../../program.js";
import { bytesOf } from "../../tensor.js";
import { KeptMemories } from "./kept.js";
import { type Access, type Binding, bindingsOf, type Launch, pieces, shaderOf, writeArguments } from "./launch.js";
import { isExperimental, type Path } from "./paths.js";
import { packingOf } from "./products.js";
import { checked, Queue } from "./queue.js";
import { type Part, Slicer } from "./slices.js";
import { translate } from "./translate.js";
import { MOST_WORDS, Workspace } from "./workspace.js";

/** Enough to fill a large GPU with tiles. */
const TOKENS_PER_PROGRAM = 8192;
/** One runs, one waits behind it, and one is being tokenized. */
const PROGRAMS_AT_ONCE = 3;
const ARGUMENT_WORDS = ARGUMENT_BYTES / 4;

export interface WebGpuOptions {
  /** It stays open when the back end closes. Default: the device that the engine and all encoders share. */
  on?: Pick<OpenGpu, "gpu" | "adapter">;
  /** Keeps to the path's tile for small products too, which is slower there. */
  fixedTile?: boolean;
  /** The most numbers in one buffer of a table. Default: what every device allows. */
  pageSize?: number;
}

interface Lane {
  queue: Queue;
  workspace: Workspace;
}

/** For each GPU, its core device's and its experimental one's. */
const lanes = new WeakMap<Gpu, Lane[]>();

function laneOf(gpu: Gpu, experimental: boolean): Lane {
  const both =
    lanes.get(gpu) ??
    [false, true].map((kind) => new Queue(gpu, kind)).map((queue) => ({ queue, workspace: new Workspace(queue) }));
  lanes.set(gpu, both);
  return both[Number(experimental)];
}

function memoriesOf(launches: readonly Launch[]): Record<Memory["life"], Set<Memory>> {
  const found = {
    scratch: new Set<Memory>(),
    input: new Set<Memory>(),
    output: new Set<Memory>(),
    kept: new Set<Memory>(),
  };
  for (const launch of launches)
    for (const [, [, view]] of bindingsOf(launch)) if (view) found[view.memory.life].add(view.memory);
  return found;
}

/** Lays memories end to end from `start`, each at a multiple of four words. Gives the end. */
function layOut(memories: Iterable<Memory>, start: number, starts: Map<Memory, number>): number {
  let end = start;
  for (const memory of memories) {
    starts.set(memory, end);
    end += 4 * pieces(memory.size, 4);
  }
  return end;
}

export async function openWebGpuBackend(path: Path, options: WebGpuOptions = {}): Promise<Backend> {
  const { on, fixedTile, pageSize = MOST_WORDS } = options;
  const { gpu, adapter, release } = on ? { ...on, release: undefined } : await shareGpu("tensors");
  const { queue, workspace } = laneOf(gpu, isExperimental(path));
  const kept = new KeptMemories(queue, pageSize);
  const setting = { packing: packingOf(path), tiling: { tile: path.tile, fixedTile }, paging: kept.paging };
  const slicer = new Slicer(adapter.software);
  let closing: Promise<void> | undefined;

  function inTurn<T>(work: () => Promise<T>): Promise<T> {
    return closing ? Promise.reject(new BackendError("The webgpu back end is closed.")) : queue.inTurn(work);
  }

  /** Submits all of a program, and gives the function that waits for its end. */
  async function start(program: Program, signal?: AbortSignal): Promise<() => Promise<void>> {
    signal?.throwIfAborted();
    const { launches, slotSizes, slots } = translate(program, setting);
    const memories = memoriesOf(launches);
    await kept.upload(memories.kept, signal);
    const slices = slicer.cut(launches);
    const starts = new Map<Memory, number>();
    const argumentWords = ARGUMENT_WORDS * slices.reduce((count, { parts }) => count + parts.length, 0);
    const words = new Uint32Array(layOut(memories.input, argumentWords, starts));
    const backWords = layOut(memories.output, 0, starts);
    const scratch = await workspace.scratch(slotSizes);
    const [up, back] = await workspace.ends(words.length, backWords);
    for (const memory of memories.input)
      bytesOf(words).set(bytesOf(memory.data as Float32Array), 4 * (starts.get(memory) as number));

    function bufferOf([, view]: Binding): BufferId {
      if (!view || view.memory.life === "input") return up;
      const { memory, page } = view;
      if (memory.life === "kept") return kept.bufferOf(memory, page);
      return memory.life === "output" ? back : scratch[slots.get(memory) as number];
    }
    let dispatched = 0;
    function dispatchOf({ launch, first, groups }: Part): Dispatch {
      const bindings = bindingsOf(launch).map(([, binding]) => binding);
      const offsets = bindings.map(([access, view]): [Access, number | undefined] => [
        access,
        view && view.offset + (starts.get(view.memory) ?? 0),
      ]);
      const at = ARGUMENT_WORDS * dispatched++;
      writeArguments(launch, first, offsets, words.subarray(at));
      const writes = Object.keys(launch.writes).length;
      return {
        kernel: shaderOf(launch),
        buffers: [up, ...bindings.map(bufferOf)],
        writes,
        argumentsAt: 4 * at,
        groups,
      };
    }
    const dispatches = slices.map(({ parts }) => parts.map(dispatchOf));

    let failed: Reply | undefined;
    let last: Promise<Reply> | undefined;
    for (const [at, slice] of slices.entries()) {
      await queue.room();
      signal?.throwIfAborted();
      if (failed) break;
      const write = at === 0 ? { buffer: up, offset: 0, data: words.buffer } : undefined;
      const work = { write, dispatches: dispatches[at] };
      const reads = at === slices.length - 1 && backWords > 0;
      last = reads ? workspace.read({ buffer: back, offset: 0, bytes: 4 * backWords }, work) : queue.submit(work);
      last.then((reply) => {
        if (reply.error) failed ??= reply;
        else slicer.learn(slice, reply.ms as number);
      });
    }
    return async () => {
      const reply = (await last) as Reply;
      signal?.throwIfAborted();
      const { chunk } = checked(failed ?? reply);
      for (const memory of memories.output)
        memory.data?.set(new Float32Array(chunk as ArrayBuffer, 4 * (starts.get(memory) as number), memory.size));
    };
  }

  async function close(): Promise<void> {
    await queue.inTurn(() => Promise.all([kept.clear(), workspace.clear()]));
    await release?.();
  }

  return {
    name: "webgpu",
    precision: path.precision,
    sharesMemory: false,
    tokensPerProgram: TOKENS_PER_PROGRAM,
    programsAtOnce: PROGRAMS_AT_ONCE,
    largestValue: MOST_WORDS,
    packedSize: setting.packing.size,
    run: async (program, signal) => (await inTurn(() => start(program, signal)))(),
    fetch: (memories) => inTurn(() => kept.fetch(memories, workspace)),
    close: () => (closing ??= close()),
  };
}
