// A batch's tokens are packed end to end, so the linear layers, which are nearly all the work, never see padding.
// Only attention lays them out by sequence.
import type { Batch } from "../tensor/differentiate.js";
import { dropout, dropoutFeeds } from "../tensor/dropout.js";
import type { Graph, Value } from "../tensor/graph.js";
import { dense, gelu, layerNorm, softmax } from "../tensor/layers.js";
import { total } from "../tensor/lists.js";
import { ANY } from "../tensor/onnx.js";
import { add, matmul, pickRows, reshape, scale, transpose } from "../tensor/ops.js";
import type { Random } from "../tensor/random.js";
import {
  type Bert,
  type BertConfig,
  type BertSteps,
  bertLayers,
  embeddingRows,
  MASKED,
  POSITIONS,
  TYPES,
  tokenLimit,
  WORDS,
} from "./bert.js";
import type { Tokens } from "./types.js";

const NOWHERE = -1;

/** Each sequence's first-token vector, with every weight a parameter. `packBatch` makes the inputs. */
export function trainableBert(graph: Graph, { config, weights }: Bert): Value {
  const { hidden_size: width, num_attention_heads: heads } = config;
  const headWidth = width / heads;
  const toHeads = graph.indices("toHeads", [ANY, heads, ANY]);
  const fromHeads = graph.indices("fromHeads", [ANY]);
  const padding = graph.input("padding", [ANY, 1, 1, ANY]);
  const dropHidden = dropout(graph, "hiddenDropout", config.hidden_dropout_prob, width);
  const dropAttention = dropout(graph, "attentionDropout", config.attention_probs_dropout_prob, tokenLimit(config));
  const norm = (x: Value, name: string): Value => {
    const [gain, bias] = ["weight", "bias"].map((part) => graph.parameter(`${name}.LayerNorm.${part}`, [width]));
    return layerNorm(x, gain, bias, config.layer_norm_eps);
  };
  const byHead = (x: Value): Value => pickRows(reshape(x, [ANY, headWidth]), toHeads, fromHeads);

  const steps: BertSteps<Value> = {
    firstTokens: (x) => pickRows(x, graph.indices("toFirst", [ANY]), graph.indices("fromFirst", [ANY])),
    attend(queries, x, name) {
      const [keys, values] = ["key", "value"].map((part) => byHead(dense(x, weights, `${name}.${part}`)));
      const packed = scale(dense(queries, weights, `${name}.query`), headWidth ** -0.5);
      const asked = queries === x ? byHead(packed) : reshape(packed, [ANY, heads, 1, headWidth]);
      const mixed = matmul(dropAttention(softmax(add(matmul(asked, transpose(keys)), padding))), values);
      return reshape(queries === x ? pickRows(mixed, fromHeads, toHeads) : mixed, [ANY, width]);
    },
    expand: (x, name) => gelu(dense(x, weights, name)),
    merge: (x, residual, name) => norm(add(dropHidden(dense(x, weights, `${name}.dense`)), residual), name),
  };
  const [words, positions, types] = [WORDS, POSITIONS, TYPES].map((name) => graph.tableRows(name, weights[name].dims));
  const embedded = dropHidden(norm(add(words, positions, types), "embeddings"));
  return bertLayers(steps, embedded, config.num_hidden_layers, true)[config.num_hidden_layers];
}

export function packBatch(config: BertConfig, sequences: readonly Tokens[], random: Random): Batch {
  const heads = config.num_attention_heads;
  const lengths = sequences.map(({ ids }) => ids.length);
  const [count, longest, tokens] = [lengths.length, Math.max(...lengths), total(lengths)];
  const toHeads = new Int32Array(count * heads * longest).fill(NOWHERE);
  const fromHeads = new Int32Array(tokens * heads);
  const [toFirst, fromFirst] = [new Int32Array(count), new Int32Array(tokens).fill(NOWHERE)];
  const padding = new Float32Array(count * longest).fill(MASKED);

  let token = 0;
  for (const [sequence, length] of lengths.entries()) {
    toFirst[sequence] = token;
    fromFirst[token] = sequence;
    padding.fill(0, sequence * longest, sequence * longest + length);
    for (let position = 0; position < length; position++, token++) {
      for (let head = 0; head < heads; head++) {
        const [packed, padded] = [token * heads + head, (sequence * heads + head) * longest + position];
        toHeads[padded] = packed;
        fromHeads[packed] = padded;
      }
    }
  }
  return {
    rows: embeddingRows(config, sequences),
    feeds: {
      toHeads: { data: toHeads, dims: [count, heads, longest] },
      fromHeads: { data: fromHeads, dims: [fromHeads.length] },
      toFirst: { data: toFirst, dims: [count] },
      fromFirst: { data: fromFirst, dims: [tokens] },
      padding: { data: padding, dims: [count, 1, 1, longest] },
      ...dropoutFeeds("hiddenDropout", tokens, random),
      ...dropoutFeeds("attentionDropout", toHeads.length, random),
    },
  };
}
