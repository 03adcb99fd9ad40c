// BERT, RoBERTa and XLM-R: one architecture under three names.
import { type Architecture, CLASSIFIER, type Config, positionRows, type Steps, stackLayers } from "./architecture.js";

export const WORDS = "embeddings.word_embeddings.weight";
export const POSITIONS = "embeddings.position_embeddings.weight";
export const TYPES = "embeddings.token_type_embeddings.weight";

const DEFAULTS = { layer_norm_eps: 1e-12, hidden_dropout_prob: 0.1, attention_probs_dropout_prob: 0.1 };

/** What a layer does after its attention. */
export function finishLayer<T>(steps: Steps<T>, mixed: T, residual: T, layer: string): T {
  const merge = (x: T, onto: T, name: string): T => steps.merge(x, onto, `${name}.dense`, `${name}.LayerNorm`);
  const attended = merge(mixed, residual, `${layer}.attention.output`);
  return merge(steps.expand(attended, `${layer}.intermediate.dense`), attended, `${layer}.output`);
}

export const bert: Architecture = {
  supports: ({ hidden_act: activation = "gelu", position_embedding_type: positions }) =>
    activation === "gelu" && (positions ?? "absolute") === "absolute",
  configOf: (raw) => ({ ...DEFAULTS, ...raw }) as Config,
  standardName: (name) =>
    name
      .replace(/^(bert|roberta|deberta)\./, "")
      .replace(/\.gamma$/, ".weight")
      .replace(/\.beta$/, ".bias")
      .replace(/^pooler\.dense/, CLASSIFIER.dense)
      .replace(/^classifier(?=\.(weight|bias)$)/, CLASSIFIER.output),
  classifierActivation: "tanh",
  // RoBERTa counts positions from just past its padding id.
  firstPosition: ({ model_type: type, pad_token_id: padding = 1 }) => (type === "bert" ? 0 : padding + 1),
  tokenLimit: (config) => config.max_position_embeddings - bert.firstPosition(config),
  embeddingRows: (config, sequences) => ({
    [WORDS]: sequences.flatMap(({ ids }) => ids),
    [POSITIONS]: positionRows(sequences, bert.firstPosition(config)),
    [TYPES]: sequences.flatMap(({ types }) => types.map((type) => Math.min(type, config.type_vocab_size - 1))),
  }),
  forward(steps, _, { layers, pooled }) {
    const embedded = steps.embed([WORDS, POSITIONS, TYPES].map(steps.rows), "embeddings.LayerNorm");
    return stackLayers(embedded, layers, (x, at, isLast) => {
      const layer = `encoder.layer.${at}`;
      const [query, key, value] = ["query", "key", "value"].map((part) => `${layer}.attention.self.${part}`);
      const queries = pooled && isLast ? steps.pick(x, "first") : x;
      return finishLayer(steps, steps.attend(queries, x, { query, key, value }), queries, layer);
    });
  },
};
