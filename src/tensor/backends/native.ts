// Runs a whole program in one call of the addon, off the event loop.
import { BackendError } from "../../base/errors.js";
import { type Addon, type Handle, loadAddon, type Outcome } from "../../device/addon.js";
import { type Backend, KERNELS, numbersOf, type Precision, type Program, type View, viewNamed } from "../program.js";

const KERNEL_NAMES = Object.keys(KERNELS);
/** A view's first word: none, the scratch memory, or the first of the arrays. */
const [ABSENT, SCRATCH, ARRAYS] = [0, 1, 2];
/** Slots start on a line of the cache. */
const LINE = 16;
const BLOCK = 2 ** 24;
const LEAST_IN_BLOCK = 2 ** 15;
/** Enough that each weight, once fetched, serves many tokens, and few enough that their values stay in the cache. */
const TOKENS_PER_PROGRAM = 384;

export interface NativeOptions {
  precision: Precision;
  threads: number;
  instructionSet?: string;
}

/** Back ends that are open at once share their threads, so that two encoders do not fight for the cores. */
const pools = new Map<number, { handle: Handle; users: number }>();

function joinPool(addon: Addon, threads: number): { handle: Handle; leave(): void } {
  const pool = pools.get(threads) ?? { handle: addon.open(0, threads), users: 0 };
  pools.set(threads, pool);
  pool.users++;
  function leave(): void {
    if (--pool.users > 0) return;
    pools.delete(threads);
    addon.close(pool.handle);
  }
  return { handle: pool.handle, leave };
}

/** No step takes more words. */
const STEP_WORDS = 3 + 7 + 10 * (3 + 2 * 4);
/** The addon copies the words before it returns, so all programs are written here. */
let words = new Float64Array();

/** As `decode` in native/program.cpp reads it. Gives the size of the scratch memory too. */
function encode(
  { steps, slotSizes, slots }: Program,
  allocate: (size: number) => Float32Array,
): [Float64Array, ArrayBufferView[], number] {
  const slotStarts = [0];
  for (const size of slotSizes) slotStarts.push(slotStarts[slotStarts.length - 1] + Math.ceil(size / LINE) * LINE);
  if (words.length < steps.length * STEP_WORDS) words = new Float64Array(steps.length * STEP_WORDS);
  const arrays: ArrayBufferView[] = [];
  let end = 0;

  function add(view: View | undefined): void {
    if (!view) {
      words[end++] = ABSENT;
      return;
    }
    const { memory, offset, dims, strides } = view;
    const isScratch = memory.life === "scratch";
    if (!isScratch) memory.data ??= allocate(memory.size);
    words[end++] = isScratch ? SCRATCH : ARRAYS + arrays.push(memory.data as Float32Array) - 1;
    words[end++] = offset + (isScratch ? slotStarts[slots.get(memory) as number] : 0);
    words[end++] = dims.length;
    for (let axis = 0; axis < dims.length; axis++) {
      words[end++] = dims[axis];
      words[end++] = strides[axis];
    }
  }
  for (const step of steps) {
    const { writes, reads, numbers } = KERNELS[step.kernel];
    words[end++] = KERNEL_NAMES.indexOf(step.kernel);
    words[end++] = writes.length + reads.length;
    words[end++] = numbers.length;
    for (const number of numbersOf(step)) words[end++] = number;
    for (let at = 0; at < writes.length + reads.length; at++)
      add(viewNamed(step, at < writes.length ? writes[at] : reads[at - writes.length]));
  }
  return [words.subarray(0, end), arrays, slotStarts[slotSizes.length]];
}

/** The one that `STANCEGRAPH_ISA` names, or else the fastest. */
export function defaultInstructionSet(): string {
  const all = loadAddon().tensorInstructionSets;
  return all.find((name) => name === process.env.STANCEGRAPH_ISA) ?? all[0];
}

/** Gives zeros for kept memory. Large ones share blocks of huge pages, which are much cheaper to touch and to read. */
function keptAllocator(addon: Addon): (size: number) => Float32Array {
  let block = new Float32Array();
  return (size) => {
    if (size < LEAST_IN_BLOCK) return new Float32Array(size);
    if (size > block.length) {
      block = new Float32Array(Math.max(size, BLOCK));
      addon.preferHugePages(new Uint8Array(block.buffer));
    }
    const taken = block.subarray(0, size);
    block = block.subarray(Math.ceil(size / LINE) * LINE);
    return taken;
  };
}

async function untilDone(start: (control: Int32Array) => Outcome, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  const control = new Int32Array(new SharedArrayBuffer(8));
  const stop = (): unknown => Atomics.store(control, 0, 1);
  signal?.addEventListener("abort", stop);
  const failure = await start(control);
  signal?.removeEventListener("abort", stop);
  signal?.throwIfAborted();
  if (failure) throw new BackendError(`The native back end failed: ${failure}.`);
}

export function openNativeBackend({ precision, threads, instructionSet }: NativeOptions): Backend {
  const addon = loadAddon();
  const set = addon.tensorInstructionSets.indexOf(instructionSet ?? defaultInstructionSet());
  const runner = addon.newRunner(set, precision === "int8");
  let allocate: ReturnType<typeof keptAllocator> | undefined = keptAllocator(addon);
  const pool = joinPool(addon, threads);
  return {
    name: "native",
    precision,
    sharesMemory: true,
    tokensPerProgram: TOKENS_PER_PROGRAM,
    // One more for each thread waits, so that none is idle while the event loop is busy.
    programsAtOnce: 2 * threads,
    packedSize: (outputs, inputs) => addon.packedSize(runner, outputs, inputs),
    run(program, signal) {
      if (!allocate) return Promise.reject(new BackendError("The native back end is closed."));
      // Only the words wait for the threads. The steps would outlive the young generation, which makes collecting dear.
      const encoded = encode(program, allocate);
      return untilDone((control) => addon.runProgram(pool.handle, control, runner, ...encoded), signal);
    },
    fetch: async () => {},
    async close() {
      if (!allocate) return;
      allocate = undefined;
      pool.leave();
      addon.freeScratch(runner);
      addon.trimMemory();
    },
  };
}
