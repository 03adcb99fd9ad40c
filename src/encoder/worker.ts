// A network blocks the thread that runs it, so encoding runs here.
import { workerData } from "piscina";
import type { JsonFile } from "./hub/files.js";
import { type Network, vectorsOf } from "./network.js";
import { openNetwork } from "./open-network.js";
import { type Tokenize, tokenizerOf } from "./tokenizer.js";
import type { Transformer } from "./transformer.js";
import type { Encoded, EncoderInput, RunOptions } from "./types.js";

export interface WorkerSetup {
  folder: string;
  /** Absent where the encoder runs from its ONNX file. */
  transformer?: Transformer;
  /** Read beforehand: by the time that a worker starts, the folder may hold another model. */
  tokenizer: JsonFile[];
  options: RunOptions;
}

/** An error's class does not survive the way to the main thread, so its name travels with it. */
export type WorkerReply = Encoded[] | { name: string; message: string };

async function start({ folder, transformer, tokenizer, options }: WorkerSetup): Promise<[Network, Tokenize]> {
  const network = transformer
    ? await openNetwork(transformer, options)
    : await (await import("./onnx-network.js")).openOnnxNetwork(folder, options);
  return [network, tokenizerOf(tokenizer, Math.min(options.maxTokens, network.maxTokens))];
}

const setup: WorkerSetup = workerData;
let started: ReturnType<typeof start> | undefined;

export default async function encode(inputs: EncoderInput[]): Promise<WorkerReply> {
  try {
    started ??= start(setup);
    const [network, tokenize] = await started;
    const sequences = inputs.map(tokenize);
    const vectors = await vectorsOf(network, sequences, setup.options.output);
    return vectors.map((vector, at) => ({ ids: sequences[at].ids, vector }));
  } catch (error) {
    return { name: (error as Error).name, message: (error as Error).message };
  }
}
