// DeBERTa-v3 (He et al., 2021): BERT with no positions in its input. Attention sees the distances between tokens instead.
import { concat } from "../../tensor/ops/index.js";
import { type Architecture, CLASSIFIER, type Config, tokenIds } from "./architecture.js";
import { bert, bertLayers } from "./bert.js";

/** The rows of the table of distances for a key that is from 1 − `length` up to `length` − 1 places past its query. */
function distanceRows(config: Config, length: number): number[] {
  const buckets = Number(config.position_buckets);
  const exact = buckets / 2;
  const stated = Number(config.max_relative_positions);
  const farthest = stated > 0 ? stated : config.max_position_embeddings;
  return Array.from({ length: 2 * length - 1 }, (_, at) => {
    const distance = length - 1 - at;
    const size = Math.abs(distance);
    // Far distances share rows, on a logarithmic scale.
    const far = exact + Math.ceil((Math.log(size / exact) / Math.log((farthest - 1) / exact)) * (exact - 1));
    return Math.max(0, Math.min(2 * buckets - 1, buckets + Math.sign(distance) * (size <= exact ? size : far)));
  });
}

export const deberta: Architecture = {
  namings: {
    "deberta-v2": {
      className: "DebertaV2ForSequenceClassification",
      prefix: "deberta.",
      classifier: { hidden: "pooler.dense", output: "classifier" },
      unused: /^(cls|lm_predictions|mask_predictions)\.|^embeddings\.position_embeddings\.|\._weight$|_ids$/,
    },
  },
  supports: (raw) =>
    bert.supports(raw) &&
    [raw.relative_attention, raw.share_att_key, Number(raw.position_buckets) > 0].every(Boolean) &&
    ![raw.position_biased_input ?? true, raw.type_vocab_size, raw.conv_kernel_size].some(Boolean) &&
    ["c2p", "p2c"].every((term) => String(raw.pos_att_type).includes(term)) &&
    raw.norm_rel_ebd === "layer_norm" &&
    (raw.pooler_hidden_act ?? "gelu") === "gelu" &&
    (raw.embedding_size ?? raw.hidden_size) === raw.hidden_size,
  configOf: (raw) => bert.configOf({ layer_norm_eps: 1e-7, ...raw }),
  tokenLimit: (config) => config.max_position_embeddings,
  forward(layers, extent) {
    const { config, lookUp, linear, norm, attend, constant } = layers;
    const words = lookUp("embeddings.word_embeddings.weight", tokenIds(layers));
    const table = constant("distances", (maxTokens) =>
      norm(lookUp("encoder.rel_embeddings.weight", distanceRows(config, maxTokens)), "encoder.LayerNorm"),
    );
    // A score is the sum of three products.
    const factor = ((3 * config.hidden_size) / config.num_attention_heads) ** -0.5;
    return bertLayers(layers, words, extent, (asking, x, name) => {
      const [query, key, value] = ["query", "key", "value"].map((part) => `${name}.${part}_proj`);
      const distances = constant(name, () => concat(linear(table, key), linear(table, query)));
      return attend(linear(asking, query), linear(x, key), linear(x, value), { distances, factor });
    });
  },
  classify: ({ linear }, pooled) => linear(linear(pooled, CLASSIFIER.hidden, { gelu: true }), CLASSIFIER.output),
};
