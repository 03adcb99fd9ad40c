import { InputError } from "../engine/errors.js";
import { ANY, OnnxWriter } from "../tensor/onnx.js";
import { openSession } from "../tensor/runtime.js";
import { addInto, rowOf, zeros } from "../tensor/tensor.js";
import { type Bert, type BertSteps, bertLayers, CLASSIFIER, embeddingRows, tokenLimit } from "./bert.js";
import { float32Product, int8Product, type Product } from "./products.js";
import type { Network, RunOptions, Tokens } from "./types.js";

/** Swaps the axes of tokens and heads. */
const HEADS_FIRST = [0, 2, 1, 3];

interface ForwardOptions {
  product: Product;
  layers: number;
  firstOnly?: boolean;
  /** Added to the attention scores: sequences × 1 × 1 × tokens, hugely negative at padding. */
  padding?: string;
}

/** The input and each layer's output, from summed embeddings of sequences × tokens × width. */
export function writeForward(onnx: OnnxWriter, bert: Bert, embedded: string, options: ForwardOptions): string[] {
  const { config, weights } = bert;
  const { hidden_size: width, num_attention_heads: heads } = config;
  const { product, layers, firstOnly = false, padding } = options;
  const constant = (name: string): string => onnx.constant(weights[name]);
  const times = (x: string, name: string): string => product(onnx, x)(weights[`${name}.weight`]);
  const norm = (x: string, name: string): string => {
    const inputs = [x, constant(`${name}.LayerNorm.weight`), constant(`${name}.LayerNorm.bias`)];
    return onnx.op("LayerNormalization", inputs, { epsilon: { float: config.layer_norm_eps } });
  };

  const steps: BertSteps<string> = {
    firstTokens: (x) => onnx.op("Gather", [x, onnx.integers(0)], { axis: 1 }),
    // Not MultiHeadAttention: on WebGPU it has given wrong numbers past 32 tokens.
    attend(queries, x, name) {
      const ofAll = product(onnx, x);
      const byHead = (of: typeof ofAll, part: string): string => {
        const projected = onnx.op("Add", [of(weights[`${name}.${part}.weight`]), constant(`${name}.${part}.bias`)]);
        return onnx.op("Transpose", [onnx.op("Reshape", [projected, onnx.integers(0, 0, heads, width / heads)])], {
          perm: HEADS_FIRST,
        });
      };
      const asked = byHead(queries === x ? ofAll : product(onnx, queries), "query");
      const products = onnx.op("MatMul", [asked, onnx.op("Transpose", [byHead(ofAll, "key")], { perm: [0, 1, 3, 2] })]);
      const scores = onnx.op("Mul", [products, onnx.scalar((width / heads) ** -0.5)]);
      const shares = onnx.op("Softmax", [padding ? onnx.op("Add", [scores, padding]) : scores]);
      const mixed = onnx.op("MatMul", [shares, byHead(ofAll, "value")]);
      return onnx.op("Reshape", [onnx.op("Transpose", [mixed], { perm: HEADS_FIRST }), onnx.integers(0, 0, width)]);
    },
    expand: (x, name) => onnx.op("com.microsoft.BiasGelu", [times(x, name), constant(`${name}.bias`)]),
    merge(x, residual, name) {
      // Two Adds would be fused into SkipLayerNormalization, which takes twice as long.
      return norm(onnx.op("Sum", [times(x, `${name}.dense`), constant(`${name}.dense.bias`), residual]), name);
    },
  };
  return bertLayers(steps, norm(embedded, "embeddings"), layers, firstOnly);
}

function writeClassifier(onnx: OnnxWriter, { weights }: Bert, first: string): string {
  const dense = (x: string, name: string): string =>
    onnx.op("Add", [float32Product(onnx, x)(weights[`${name}.weight`]), onnx.constant(weights[`${name}.bias`])]);
  return dense(onnx.op("Tanh", [dense(first, CLASSIFIER.dense)]), CLASSIFIER.output);
}

/** The tables stay outside the graph, so that all threads share one copy of them. */
function embed({ config, weights }: Bert, sequences: readonly Tokens[]): Float32Array {
  const embedded = zeros(sequences.length * sequences[0].ids.length, config.hidden_size);
  for (const [table, rows] of Object.entries(embeddingRows(config, sequences))) {
    for (let token = 0; token < rows.length; token++)
      addInto(rowOf(embedded, token), rowOf(weights[table], rows[token]));
  }
  return embedded.data;
}

export async function openBertNetwork(bert: Bert, options: RunOptions): Promise<Network> {
  const { hidden_size: width, num_hidden_layers: allLayers } = bert.config;
  const { output, precision, layer: layers = allLayers } = options;
  if (layers > allLayers) throw new InputError(`The encoder has ${allLayers} layers, so it has no layer ${layers}.`);
  const onnx = new OnnxWriter();
  const states = writeForward(onnx, bert, onnx.input("embedded", [ANY, ANY, width]), {
    product: precision === "int8" ? int8Product : float32Product,
    layers,
    firstOnly: output === "first" || output === "logits",
  });
  const [middle, last] = [states[Math.floor(layers / 2)], states[layers]];
  const hidden = output === "summary" ? onnx.op("Concat", [middle, last], { axis: -1 }) : last;
  onnx.output("output", output === "logits" ? writeClassifier(onnx, bert, hidden) : hidden);
  const session = await openSession(onnx.toBytes(), options);

  return {
    maxTokens: tokenLimit(bert.config),
    async run(sequences) {
      const dims = [sequences.length, sequences[0].ids.length, width];
      const { output: result } = await session.run({ embedded: { data: embed(bert, sequences), dims } });
      return { data: result.data, width: result.dims[2] };
    },
    close: session.close,
  };
}
