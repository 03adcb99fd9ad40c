// An encoder that follows its run's placement: it is loaded on each device as the run comes to it.
import { total } from "../../base/lists.js";
import type { Placement } from "../../tensor/backends/index.js";
import type { Path } from "../../tensor/backends/webgpu/paths.js";
import { sizeOf } from "../../tensor/tensor.js";
import type { Tokenize } from "../tokenizers/index.js";
import type { Encoder, EncoderInput, RunOptions } from "../types.js";
import type { StoredEncoder } from "../weights/stored.js";
import { batching, networkRunner } from "./batching.js";
import { loadNetwork } from "./load.js";

const CHARACTERS_IN_A_TOKEN = 4;

/** In multiply-adds. */
export function costOfToken({ uses, tensors }: StoredEncoder): number {
  return total([...uses].map(([name, use]) => (use === "matrix" ? sizeOf(tensors[name].dims) : 0)));
}

/** Roughly, without tokenizing. */
export function countTokens(inputs: readonly EncoderInput[], maxTokens: number): number {
  const guess = ({ text, pair }: EncoderInput): number =>
    2 + (text.length + (pair?.length ?? 0)) / CHARACTERS_IN_A_TOKEN;
  return total(inputs.map((input) => Math.min(maxTokens, guess(input))));
}

type Loaded = Pick<Encoder, "encode" | "close">;

/** `stored` must stay open until this is closed, and no call may be running then. */
export async function placedEncoder(
  stored: StoredEncoder,
  tokenizing: Promise<Tokenize>,
  run: RunOptions,
  placement: Placement,
): Promise<Encoder> {
  // Its failure shows where it is awaited, once the network has loaded.
  tokenizing.catch(() => {});
  let tokenizer: Promise<Tokenize> | undefined = tokenizing;
  async function load(path: Path | undefined): Promise<Loaded> {
    const backend = await placement.open(path);
    try {
      const network = await loadNetwork(stored, { backend, maxTokens: run.maxTokens });
      return {
        encode: batching(networkRunner(network, backend, run), (await tokenizer) as Tokenize),
        close: backend.close,
      };
    } catch (error) {
      await backend.close();
      throw error;
    }
  }

  let current: { path: Path | undefined; loaded: Promise<Loaded>; calls: Set<Promise<unknown>> } | undefined;
  let retired: Promise<unknown> = Promise.resolve();
  function retire(): Promise<unknown> {
    if (!current) return retired;
    const { loaded, calls } = current;
    current = undefined;
    const closed = Promise.allSettled(calls).then(async () => (await loaded).close());
    retired = Promise.allSettled([retired, closed]);
    return retired;
  }
  /** The weights on the device before go when its calls have ended. */
  function on<T>(path: Path | undefined, use: (loaded: Loaded) => Promise<T>): Promise<T> {
    if (current?.path !== path) retire();
    current ??= { path, loaded: load(path), calls: new Set() };
    const { loaded, calls } = current;
    const call = loaded.then(use);
    calls.add(call);
    return call.finally(() => calls.delete(call));
  }

  await placement.run(0, (path) => on(path, async () => {}));
  const cost = costOfToken(stored);
  let leave: (() => void) | undefined = placement.join(cost);
  return {
    get precision() {
      return placement.precision;
    },
    encode: (inputs, onDone, signal) =>
      placement.run(cost * countTokens(inputs, run.maxTokens), (path) =>
        on(path, ({ encode }) => encode(inputs, onDone, signal)),
      ),
    async close() {
      leave?.();
      leave = undefined;
      // This lets go of the weights and the vocabulary, even while the caller holds on to the encoder.
      await retire();
      tokenizer = undefined;
    },
  };
}
