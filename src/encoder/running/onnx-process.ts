// The process that runs an ONNX file, for onnx.ts.
import { AutoModel, AutoModelForSequenceClassification, Tensor as OnnxTensor } from "@huggingface/transformers";
import type { Tensor } from "../../tensor/tensor.js";
import type { Tokens } from "../types.js";

export interface OnnxRequest {
  folder: string;
  classifies: boolean;
  threads: number;
  /** All of one length. */
  sequences: Tokens[];
}

/** A row for each token, or each sequence's logits, or else what went wrong. */
export type OnnxReply = Tensor | string;

let loading: ReturnType<typeof AutoModel.from_pretrained> | undefined;

async function answer({ folder, classifies, threads, sequences }: OnnxRequest): Promise<OnnxReply> {
  loading ??= (classifies ? AutoModelForSequenceClassification : AutoModel).from_pretrained(folder, {
    dtype: "fp32",
    local_files_only: true,
    // Shapes change from run to run, and a memory plan would be kept for each.
    session_options: { intraOpNumThreads: threads, enableMemPattern: false },
  });
  const dims = [sequences.length, sequences[0].ids.length];
  const integers = (values: number[]): OnnxTensor => new OnnxTensor("int64", BigInt64Array.from(values, BigInt), dims);
  const ids = sequences.flatMap((sequence) => sequence.ids);
  const outputs = await (await loading)({
    input_ids: integers(ids),
    attention_mask: integers(ids.map(() => 1)),
    token_type_ids: integers(sequences.flatMap(({ types }) => types)),
  });
  const result = classifies ? outputs.logits : (outputs.last_hidden_state ?? outputs.token_embeddings);
  if (!result) return `it gives no ${classifies ? "logits" : "vectors for its tokens"}.`;
  const width = result.dims.at(-1);
  return { data: result.data, dims: [result.data.length / width, width] };
}

process.on("message", async (request: OnnxRequest) => {
  process.send?.(await answer(request).catch((error: Error) => error.message));
});
// A signal to the whole group is for the parent, which may still have requests to finish. This ends when that does.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
