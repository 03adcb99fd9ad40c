// Turns a way to run one batch into a way to encode any number of inputs.
import pLimit from "p-limit";
import { Pass } from "../../tensor/pass.js";
import type { Backend } from "../../tensor/program.js";
import type { Tokenize } from "../tokenizers/index.js";
import type { Encoded, Encoder, EncoderInput, RunOptions, Tokens } from "../types.js";
import { layersOf, type Network } from "./layers.js";
import { outputOf, vectorsOf } from "./outputs.js";

export interface BatchRunner extends Pick<Backend, "tokensPerProgram" | "programsAtOnce"> {
  run(sequences: readonly Tokens[], signal?: AbortSignal): Promise<Float32Array[]>;
}

export function networkRunner(
  network: Network,
  backend: Backend,
  reading: Pick<RunOptions, "output" | "layer">,
): BatchRunner {
  const { tokensPerProgram, largestValue = Infinity } = backend;
  const widest = Math.max(network.config.hidden_size, ...Object.values(network.packed).flatMap(({ dims }) => dims));
  return {
    tokensPerProgram: Math.min(tokensPerProgram, Math.floor(largestValue / widest)),
    programsAtOnce: backend.programsAtOnce,
    run(sequences, signal) {
      const layers = layersOf(network, new Pass(backend), sequences);
      return vectorsOf(outputOf(layers, reading), layers.lengths, reading.output, signal);
    },
  };
}

/** Tokens lie end to end, so inputs of any lengths share a batch. Each is tokenized only when its batch is due. */
function* batchesOf(
  inputs: readonly EncoderInput[],
  tokenize: Tokenize,
  mostTokens: number,
): Generator<{ first: number; sequences: Tokens[] }, undefined> {
  let batch = { first: 0, sequences: [] as Tokens[] };
  let room = mostTokens;
  for (const [at, input] of inputs.entries()) {
    const sequence = tokenize(input);
    if (sequence.ids.length > room && at > batch.first) {
      yield batch;
      batch = { first: at, sequences: [] };
      room = mostTokens;
    }
    batch.sequences.push(sequence);
    room -= sequence.ids.length;
  }
  if (batch.sequences.length > 0) yield batch;
}

/** Calls that overlap take turns, a batch at a time. One that fails ends only when none of its batches is running. */
export function batching(runner: BatchRunner, tokenize: Tokenize): Encoder["encode"] {
  const inTurn = pLimit(runner.programsAtOnce);
  return async (inputs, onDone, signal) => {
    const batches = batchesOf(inputs, tokenize, runner.tokensPerProgram);
    const results = new Array<Encoded>(inputs.length);
    let done = 0;
    async function runNext(): Promise<boolean> {
      const batch = batches.next().value;
      if (!batch) return false;
      const { first, sequences } = batch;
      for (const [at, vector] of (await runner.run(sequences, signal)).entries())
        results[first + at] = { ids: sequences[at].ids, vector };
      done += sequences.length;
      onDone?.(done);
      return true;
    }
    async function work(): Promise<void> {
      try {
        while (await inTurn(runNext));
      } finally {
        batches.return(undefined);
      }
    }
    const workers = Array.from({ length: Math.min(inputs.length, runner.programsAtOnce) }, work);
    await Promise.allSettled(workers);
    await Promise.all(workers);
    return results;
  };
}
