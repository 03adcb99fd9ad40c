// BART (Lewis et al., 2020). Its tokens' vectors are its encoder's. To classify, its decoder reads the text too, and
// the vector of the decoder's last token stands for the whole.
import { add, byToken, gather, startsOf } from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import { type Architecture, type Config, type Layers, stackLayers, tokenIds } from "./architecture.js";
import { bert } from "./bert.js";

const FIRST_POSITION = 2;

function embed({ lookUp, norm, dropOut, lengths }: Layers, stack: string, ids: number[]): Value {
  const positions = byToken(lengths, (place) => FIRST_POSITION + place);
  const sum = add(lookUp("shared.weight", ids), lookUp(`${stack}.embed_positions.weight`, positions));
  return dropOut(norm(sum, `${stack}.layernorm_embedding`));
}

function attention({ linear, norm, attend }: Layers, asking: Value, x: Value, name: string, after?: number): Value {
  const [query, key, value, output] = ["q", "k", "v", "out"].map((part) => `${name}.${part}_proj`);
  const mixed = attend(linear(asking, query), linear(x, key), linear(x, value), { after });
  return norm(linear(mixed, output, { residual: asking }), `${name}_layer_norm`);
}

function feedForward({ linear, norm }: Layers, x: Value, layer: string): Value {
  const expanded = linear(x, `${layer}.fc1`, { gelu: true });
  return norm(linear(expanded, `${layer}.fc2`, { residual: x }), `${layer}.final_layer_norm`);
}

export const bart: Architecture = {
  namings: {
    bart: {
      className: "BartForSequenceClassification",
      prefix: "model.",
      classifier: { hidden: "classification_head.dense", output: "classification_head.out_proj" },
      unused: /^lm_head\.|^final_logits_bias$|\.version$/,
      tied: { "shared.weight": ["encoder.embed_tokens.weight", "decoder.embed_tokens.weight"] },
    },
  },
  supports: (raw) =>
    (raw.activation_function ?? "gelu") === "gelu" &&
    !raw.scale_embedding &&
    raw.encoder_attention_heads === raw.decoder_attention_heads &&
    (raw.decoder_start_token_id ?? 2) === (raw.eos_token_id ?? 2),
  configOf: (raw) =>
    ({
      ...raw,
      hidden_size: raw.d_model,
      num_hidden_layers: raw.encoder_layers,
      num_attention_heads: raw.encoder_attention_heads,
      layer_norm_eps: 1e-5,
      hidden_dropout_prob: raw.dropout ?? 0.1,
      attention_probs_dropout_prob: raw.attention_dropout ?? 0,
    }) as Config,
  tokenLimit: (config) => config.max_position_embeddings,
  forward(layers, { depth, pooled }) {
    const { config, sequences, lengths } = layers;
    const encoded = stackLayers(embed(layers, "encoder", tokenIds(layers)), depth, (x, at) =>
      feedForward(layers, attention(layers, x, x, `encoder.layers.${at}.self_attn`), `encoder.layers.${at}`),
    );
    if (!pooled) return encoded;

    // The decoder starts with the token that ends a text, and then follows the text one step behind.
    const behind = byToken(lengths, (place, sequence) => sequences[sequence].ids.at(place - 1) as number);
    const lastRows = startsOf(lengths)
      .slice(1)
      .map((end) => end - 1);
    const decoded = stackLayers(embed(layers, "decoder", behind), config.decoder_layers ?? 0, (x, at, isLast) => {
      const layer = `decoder.layers.${at}`;
      // The last token sees all the others.
      const own = isLast
        ? attention(layers, gather(x, lastRows), x, `${layer}.self_attn`)
        : attention(layers, x, x, `${layer}.self_attn`, 0);
      return feedForward(layers, attention(layers, own, encoded[depth], `${layer}.encoder_attn`), layer);
    });
    return [...encoded, ...decoded];
  },
  classify: bert.classify,
};
