import { writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { writeAtomically } from "../base/atomic.js";
import { ANY, DataType, OnnxWriter } from "../tensor/onnx.js";
import { writeSafetensors } from "../tensor/safetensors.js";
import { MASKED, type RawConfig } from "./architectures/architecture.js";
import { POSITIONS, TYPES } from "./architectures/bert.js";
import { architectureOf } from "./architectures/index.js";
import { writeForward } from "./float-network.js";
import { CONFIG, copyEncoder, ONNX, ONNX_DATA, readJson, SAFETENSORS, TOKENIZER_FILES } from "./hub/files.js";
import { type Transformer, tokenLimit, weightNames } from "./transformer.js";

/** The inputs and the output that Optimum's exports have, and transformers.js expects. */
function toOnnx(transformer: Transformer): OnnxWriter {
  const { config, weights } = transformer;
  const onnx = new OnnxWriter();
  const input = (name: string): string => onnx.input(name, [ANY, ANY], DataType.INT64);
  const ids = input("input_ids");
  const mask = onnx.op("Cast", [onnx.op("Unsqueeze", [input("attention_mask"), onnx.integers(1, 2)])], {
    to: DataType.FLOAT,
  });
  const padding = onnx.op("Mul", [onnx.op("Sub", [onnx.scalar(1), mask]), onnx.scalar(MASKED)]);

  function picksFrom(table: string): string {
    if (table === TYPES) return config.model_type === "bert" ? input("token_type_ids") : onnx.integers(0);
    if (table !== POSITIONS) return ids;
    const first = architectureOf(config).firstPosition(config);
    const everyPosition = Array.from({ length: tokenLimit(config) }, (_, at) => first + at);
    return onnx.op("Slice", [onnx.integers(...everyPosition), onnx.integers(0), onnx.op("Shape", [ids], { start: 1 })]);
  }

  const rows = (table: string): string => onnx.op("Gather", [onnx.constant(weights[table]), picksFrom(table)]);
  const layers = config.num_hidden_layers;
  const states = writeForward(onnx, transformer, { rows, layers, pooled: false, padding });
  onnx.output("last_hidden_state", states[layers], [ANY, ANY, config.hidden_size]);
  return onnx;
}

/** Writes a standard model folder without a classifier, with the tokenizer of `base`. */
export async function exportTransformer(transformer: Transformer, base: string, folder: string): Promise<void> {
  const { config, weights } = transformer;
  const raw = await readJson<RawConfig>(base, CONFIG);
  const forTransformersJs = { "transformers.js_config": { use_external_data_format: { [basename(ONNX)]: 1 } } };
  const bare = { ...raw, ...forTransformersJs, architectures: undefined, id2label: undefined, label2id: undefined };
  await copyEncoder(base, folder, TOKENIZER_FILES);
  await writeFile(join(folder, CONFIG), JSON.stringify(bare, null, 2));
  await writeSafetensors(join(folder, SAFETENSORS), {
    weights: Object.fromEntries(weightNames(config).map((name) => [name, weights[name]])),
    metadata: { format: "pt" },
  });
  // transformers.js runs a model with a decoder only from graphs for generating text, which we do not write.
  if (config.decoder_layers) return;
  const [model, data] = toOnnx(transformer).toFiles(basename(ONNX_DATA));
  await writeAtomically(join(folder, ONNX_DATA), data);
  await writeAtomically(join(folder, ONNX), model);
}
