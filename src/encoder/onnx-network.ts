import { AutoModel, AutoModelForSequenceClassification, Tensor } from "@huggingface/transformers";
import { InputError } from "../base/errors.js";
import { runtimeOptions } from "../tensor/runtime.js";
import { batchesOfOneLength, bySequence, type Network } from "./network.js";
import type { RunOptions } from "./types.js";

/** Some architectures keep their first two positions for padding. */
const RESERVED_POSITIONS = 2;

/** Any encoder that comes as ONNX, through transformers.js. Float32, as its `q8` files mix batch mates. */
export async function openOnnxNetwork(folder: string, options: RunOptions): Promise<Network> {
  if (options.layer !== undefined) {
    throw new InputError(`${folder} runs from ONNX and gives only its last layer. Use an encoder with safetensors.`);
  }
  const classifies = options.output === "logits";
  const model = await (classifies ? AutoModelForSequenceClassification : AutoModel)
    .from_pretrained(folder, { dtype: "fp32", local_files_only: true, session_options: runtimeOptions(options) })
    .catch((cause: Error) => {
      throw new InputError(`The encoder in ${folder} did not load: ${cause.message}`, { cause });
    });

  return {
    maxTokens: (model.config.max_position_embeddings ?? Infinity) - RESERVED_POSITIONS,
    batches: (sequences) => batchesOfOneLength(sequences, options),
    async run(sequences) {
      const dims = [sequences.length, sequences[0].ids.length];
      const integers = (values: number[]): Tensor => new Tensor("int64", BigInt64Array.from(values, BigInt), dims);
      const ids = sequences.flatMap((sequence) => sequence.ids);
      const outputs = await model({
        input_ids: integers(ids),
        attention_mask: integers(ids.map(() => 1)),
        token_type_ids: integers(sequences.flatMap(({ types }) => types)),
      });
      const result = classifies ? outputs.logits : (outputs.last_hidden_state ?? outputs.token_embeddings);
      if (!result) throw new InputError(`The ONNX model in ${folder} does not give ${options.output} vectors.`);
      return bySequence([result]);
    },
    close: async () => void (await model.dispose()),
  };
}
