// Encoders that come only as ONNX run through transformers.js, which users install if they want it. It gets a process of
// its own: it blocks the thread that runs it, and only a process's environment turns ONNX Runtime's telemetry off.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { BackendError, InputError } from "../../base/errors.js";
import { evenPieces, groupBy } from "../../base/lists.js";
import { packagePath } from "../../base/package-path.js";
import { type BackendOptions, openBackend } from "../../tensor/backends/index.js";
import { gather } from "../../tensor/ops/index.js";
import { Pass } from "../../tensor/pass.js";
import type { Tensor } from "../../tensor/tensor.js";
import { CONFIG, readJson } from "../hub/files.js";
import { loadTokenizer } from "../tokenizers/index.js";
import type { RunOptions, Tokens } from "../types.js";
import type { BatchRunner } from "./batching.js";
import type { OnnxReply, OnnxRequest } from "./onnx-process.js";
import { pooled, vectorsOf } from "./outputs.js";

const TRANSFORMERS = "@huggingface/transformers";
/** Some architectures keep their first two positions for padding. */
const RESERVED_POSITIONS = 2;
const TOKENS_PER_RUN = 1024;
/** Among so many, most sequences find others of their length. */
const TOKENS_TO_SORT = 32_768;

/** What is missing for these encoders and how to mend that, if anything is. */
export function onnxFault(): string | undefined {
  try {
    createRequire(import.meta.url).resolve(TRANSFORMERS);
    return undefined;
  } catch {
    return `They need ${TRANSFORMERS}. Install it beside stancegraph: ONNXRUNTIME_NODE_INSTALL=skip npm install ${TRANSFORMERS}`;
  }
}

/** One request at a time. The process keeps this one alive only while a reply is due, and ends with it. */
function startProcess(folder: string): { ask(request: OnnxRequest): Promise<Tensor>; end(): void } {
  const child = fork(packagePath("dist/encoder/running/onnx-process.js"), {
    env: { ...process.env, ORT_DISABLE_TELEMETRY: "1" },
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const ended = new AbortController();
  child.on("error", (error) => ended.abort(error)).on("exit", () => ended.abort());
  function hold(held: boolean): void {
    for (const part of [child, child.channel]) held ? part?.ref() : part?.unref();
  }
  hold(false);
  return {
    async ask(request) {
      hold(true);
      child.send(request);
      const [reply]: OnnxReply[] = await once(child, "message", { signal: ended.signal })
        .catch((cause) => Promise.reject(new BackendError(`The process that ran ${folder} has ended.`, { cause })))
        .finally(() => hold(false));
      if (typeof reply === "string") throw new InputError(`The encoder in ${folder} did not run: ${reply}`);
      return reply;
    },
    end: () => void child.kill("SIGKILL"),
  };
}

/** In float32, as the `q8` files of transformers.js mix batch mates. */
export async function openOnnx(folder: string, { output, layer, maxTokens }: RunOptions, options: BackendOptions) {
  const fault = onnxFault();
  if (fault) throw new BackendError(`${folder} is one of the encoders that come only as ONNX. ${fault}`);
  if (layer !== undefined)
    throw new InputError(`${folder} runs from ONNX and gives only its last layer. Use an encoder with safetensors.`);
  const { max_position_embeddings: positions = Infinity } = await readJson<Record<string, number>>(folder, CONFIG);
  const tokenize = await loadTokenizer(folder, Math.min(maxTokens, positions - RESERVED_POSITIONS));
  const { threads = availableParallelism() } = options;
  const backend = await openBackend({ precision: "float32", threads });
  const { ask, end } = startProcess(folder);

  /** Sequences of exactly one length need no padding, so every sum has the same terms whatever the batch. */
  async function runAlike(sequences: Tokens[]): Promise<Float32Array[]> {
    const rows = new Pass(backend).input(await ask({ folder, classifies: output === "logits", threads, sequences }));
    const lengths = sequences.map(({ ids }) => ids.length);
    if (output === "mean" || output === "summary") return vectorsOf(pooled([rows], lengths, output), lengths, output);
    const firstRows = lengths.map((length, at) => at * length);
    return vectorsOf(output === "first" ? gather(rows, firstRows) : rows, lengths, output);
  }

  const runner: BatchRunner = {
    tokensPerProgram: TOKENS_TO_SORT,
    programsAtOnce: 1,
    async run(sequences, signal) {
      const vectors = new Array<Float32Array>(sequences.length);
      for (const [length, alike] of groupBy(sequences.keys(), (at) => sequences[at].ids.length)) {
        for (const places of evenPieces(alike, Math.ceil(TOKENS_PER_RUN / length))) {
          signal?.throwIfAborted();
          for (const [at, vector] of (await runAlike(places.map((place) => sequences[place]))).entries())
            vectors[places[at]] = vector;
        }
      }
      return vectors;
    },
  };
  return { runner, tokenize, precision: "float32" as const, close: () => backend.close().finally(end) };
}
