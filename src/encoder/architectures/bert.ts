// BERT, RoBERTa and XLM-R: one architecture under three names.
import { add, byToken, gather, startsOf, tanh } from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import {
  type Architecture,
  CLASSIFIER,
  type Config,
  type Extent,
  type Layers,
  type Naming,
  stackLayers,
  tokenIds,
} from "./architecture.js";

const DEFAULTS = { layer_norm_eps: 1e-12, hidden_dropout_prob: 0.1, attention_probs_dropout_prob: 0.1 };

/** RoBERTa's classifier has a layer of its own, and leaves the pooler of pretraining unused. */
const ROBERTA: Omit<Naming, "className"> = {
  prefix: "roberta.",
  classifier: { hidden: "classifier.dense", output: "classifier.out_proj" },
  unused: /^(lm_head|pooler)\.|_ids$/,
};

/** RoBERTa counts positions from just past its padding id. */
function firstPosition({ model_type: type, pad_token_id: padding }: Config): number {
  return type === "bert" ? 0 : Number(padding ?? 1) + 1;
}

/** `attend` is given the tokens that ask, all tokens, and the prefix of the attention's weights. */
export function bertLayers(
  { linear, norm, dropOut, lengths }: Layers,
  embedded: Value,
  { depth, pooled }: Extent,
  attend: (asking: Value, x: Value, name: string) => Value,
): Value[] {
  const merge = (x: Value, residual: Value, name: string): Value =>
    norm(linear(x, `${name}.dense`, { residual }), `${name}.LayerNorm`);
  return stackLayers(dropOut(norm(embedded, "embeddings.LayerNorm")), depth, (x, at, isLast) => {
    const layer = `encoder.layer.${at}`;
    const asking = pooled && isLast ? gather(x, startsOf(lengths).slice(0, -1)) : x;
    const attended = merge(attend(asking, x, `${layer}.attention.self`), asking, `${layer}.attention.output`);
    return merge(linear(attended, `${layer}.intermediate.dense`, { gelu: true }), attended, `${layer}.output`);
  });
}

export const bert: Architecture = {
  namings: {
    bert: {
      className: "BertForSequenceClassification",
      prefix: "bert.",
      classifier: { hidden: "bert.pooler.dense", output: "classifier" },
      unused: /^cls\.|_ids$/,
    },
    roberta: { ...ROBERTA, className: "RobertaForSequenceClassification" },
    "xlm-roberta": { ...ROBERTA, className: "XLMRobertaForSequenceClassification" },
  },
  supports: ({ hidden_act: activation = "gelu", position_embedding_type: positions, is_decoder: isDecoder }) =>
    activation === "gelu" && (positions ?? "absolute") === "absolute" && !isDecoder,
  configOf: (raw) => ({ ...DEFAULTS, ...raw }) as Config,
  tokenLimit: (config) => config.max_position_embeddings - firstPosition(config),
  forward(layers, extent) {
    const { config, sequences, lengths, lookUp, linear, attend } = layers;
    const first = firstPosition(config);
    const lastType = Number(config.type_vocab_size ?? 2) - 1;
    const positions = byToken(lengths, (place) => first + place);
    const types = byToken(lengths, (place, sequence) => Math.min(sequences[sequence].types[place], lastType));
    const embedded = add(
      lookUp("embeddings.word_embeddings.weight", tokenIds(layers)),
      lookUp("embeddings.position_embeddings.weight", positions),
      lookUp("embeddings.token_type_embeddings.weight", types),
    );
    return bertLayers(layers, embedded, extent, (asking, x, name) =>
      attend(linear(asking, `${name}.query`), linear(x, `${name}.key`), linear(x, `${name}.value`)),
    );
  },
  classify: ({ linear }, pooled) => linear(tanh(linear(pooled, CLASSIFIER.hidden)), CLASSIFIER.output),
};
