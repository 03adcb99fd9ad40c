import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomically } from "../posts/atomic.js";
import { ANY, DataType, OnnxWriter } from "../tensor/onnx.js";
import { writeSafetensors } from "../tensor/safetensors.js";
import { type Bert, firstPosition, MASKED, POSITIONS, TYPES, tokenLimit, WORDS } from "./bert.js";
import { writeForward } from "./bert-inference.js";
import { CONFIG, copyEncoder, ONNX, SAFETENSORS, TOKENIZER_FILES } from "./files.js";
import { float32Product } from "./products.js";

/** The inputs and the output that Optimum's exports have, and transformers.js expects. */
function toOnnx(bert: Bert): Uint8Array {
  const { config, weights } = bert;
  const onnx = new OnnxWriter();
  const input = (name: string): string => onnx.input(name, [ANY, ANY], DataType.INT64);
  const rows = (table: string, picks: string): string => onnx.op("Gather", [onnx.constant(weights[table]), picks]);
  const ids = input("input_ids");
  const mask = onnx.op("Cast", [onnx.op("Unsqueeze", [input("attention_mask"), onnx.integers(1, 2)])], {
    to: DataType.FLOAT,
  });
  const padding = onnx.op("Mul", [onnx.op("Sub", [onnx.scalar(1), mask]), onnx.scalar(MASKED)]);
  const types = config.model_type === "bert" ? input("token_type_ids") : onnx.integers(0);
  const everyPosition = Array.from({ length: tokenLimit(config) }, (_, at) => firstPosition(config) + at);
  const length = onnx.op("Shape", [ids], { start: 1 });
  const positions = onnx.op("Slice", [onnx.integers(...everyPosition), onnx.integers(0), length]);
  const embedded = onnx.op("Add", [onnx.op("Add", [rows(WORDS, ids), rows(TYPES, types)]), rows(POSITIONS, positions)]);
  const layers = config.num_hidden_layers;
  const hidden = writeForward(onnx, bert, embedded, { product: float32Product, layers, padding })[layers];
  onnx.output("last_hidden_state", hidden, [ANY, ANY, config.hidden_size]);
  return onnx.toBytes();
}

/** Writes a standard model folder without a classifier, with the tokenizer of `base`. The ONNX file comes last. */
export async function exportBert(bert: Bert, base: string, folder: string): Promise<void> {
  const config = { ...bert.config, architectures: undefined, id2label: undefined, label2id: undefined };
  const weights = Object.entries(bert.weights).filter(([name]) => /^(embeddings|encoder)\./.test(name));
  await copyEncoder(base, folder, TOKENIZER_FILES);
  await writeFile(join(folder, CONFIG), JSON.stringify(config, null, 2));
  await writeSafetensors(join(folder, SAFETENSORS), {
    weights: Object.fromEntries(weights),
    metadata: { format: "pt" },
  });
  await writeAtomically(join(folder, ONNX), toOnnx(bert));
}
