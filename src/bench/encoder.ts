// Times an encoder on each device and path, and compares its results with the CPU's in float32.
import { GpuError, InputError } from "../base/errors.js";
import { mean } from "../base/lists.js";
import { packagePath } from "../base/package-path.js";
import type { OnProgress } from "../base/progress.js";
import type { Adapter } from "../device/webgpu/protocol.js";
import { CLASSIFIER } from "../encoder/architectures/architecture.js";
import { tokenLimit } from "../encoder/architectures/index.js";
import { SAFETENSORS, weightsFile } from "../encoder/hub/files.js";
import { locateEncoder } from "../encoder/hub/locate.js";
import { batching, networkRunner } from "../encoder/running/batching.js";
import { loadNetwork } from "../encoder/running/load.js";
import { loadTokenizer } from "../encoder/tokenizers/index.js";
import { TUNED_TOKENS } from "../encoder/types.js";
import { openStored, type StoredEncoder } from "../encoder/weights/stored.js";
import { readPosts } from "../posts/read.js";
import { withGpuApart } from "../tensor/backends/auto/apart.js";
import { bestRate } from "../tensor/backends/auto/rate.js";
import { precisionOf, withBackend } from "../tensor/backends/index.js";
import { nameOfPath } from "../tensor/backends/webgpu/paths.js";
import type { Backend, Precision } from "../tensor/program.js";
import { relativeError, stack } from "../tensor/tensor.js";

const CHECKED_POSTS = 8;
const MOST_POSTS = 8192;
const ENOUGH_MS = 150;

export interface EncoderResult {
  device: "cpu" | "gpu";
  path: string;
  precision: Precision;
  postsPerSecond?: number;
  /** The length of the outputs' difference, as a share of their length. */
  error?: number;
  /** Why it did not run. */
  fault?: string;
}

export interface EncoderBench {
  tokensPerPost: number;
  adapter?: Adapter;
  /** Why there is no adapter. */
  noGpu?: string;
  results: EncoderResult[];
}

export interface EncoderBenchOptions {
  threads?: number;
  onProgress?: OnProgress;
  onResult?(result: EncoderResult): void;
}

async function benchStored(stored: StoredEncoder, { threads, onResult }: EncoderBenchOptions): Promise<EncoderBench> {
  const maxTokens = Math.min(TUNED_TOKENS, tokenLimit(stored.config));
  const tokenize = await loadTokenizer(stored.base, maxTokens);
  const posts = (await readPosts(packagePath("examples/demo/train.csv"))).map(({ text, claim }) => ({
    text,
    pair: claim,
  }));
  const inputs = (length: number) => Array.from({ length }, (_, at) => posts[at % posts.length]);
  const output = stored.uses.has(`${CLASSIFIER.output}.weight`) ? "logits" : "mean";
  const bench: EncoderBench = { tokensPerPost: mean(posts.map((post) => tokenize(post).ids.length)), results: [] };
  let expected: Float32Array | undefined;

  async function measure(backend: Backend): Promise<Pick<EncoderResult, "postsPerSecond" | "error">> {
    const encode = batching(
      networkRunner(await loadNetwork(stored, { backend, maxTokens }), backend, { output }),
      tokenize,
    );
    const vectors = (await encode(inputs(CHECKED_POSTS))).map(({ vector }) => vector);
    const { data } = stack(vectors, vectors[0].length);
    expected ??= data;
    const most = bench.adapter?.software ? CHECKED_POSTS : MOST_POSTS;
    return {
      postsPerSecond: await bestRate((count) => encode(inputs(count)), {
        least: CHECKED_POSTS,
        most,
        enoughMs: ENOUGH_MS,
      }),
      error: relativeError(data, expected),
    };
  }
  function add(result: EncoderResult): void {
    bench.results.push(result);
    onResult?.(result);
  }

  for (const precision of new Set(["float32", precisionOf({})] as const)) {
    await withBackend({ precision, threads }, async (backend) =>
      add({ device: "cpu", path: backend.name, precision, ...(await measure(backend)) }),
    );
  }
  await withGpuApart(async ({ adapter, paths, attempt }) => {
    bench.adapter = adapter;
    // A software driver is slow and its times say nothing, so it gets one tile and few posts.
    for (const path of (await paths()).filter(({ tile }) => !adapter.software || tile === "small"))
      add({ device: "gpu", path: nameOfPath(path), precision: path.precision, ...(await attempt(path, measure)) });
  }).catch((error) => {
    if (!(error instanceof GpuError)) throw error;
    bench.noGpu = error.message;
  });
  return bench;
}

/** The posts are the demo's, each with its claim. Tokenizing counts, and loading does not. */
export async function benchEncoder(source: string, options: EncoderBenchOptions = {}): Promise<EncoderBench> {
  const folder = await locateEncoder(source, options.onProgress);
  if ((await weightsFile(folder)) !== SAFETENSORS)
    throw new InputError(`${source} runs from ONNX, on the CPU alone. Give --encoder one with safetensors.`);
  const stored = await openStored(folder);
  return benchStored(stored, options).finally(stored.close);
}
