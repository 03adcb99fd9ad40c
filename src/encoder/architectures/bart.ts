// BART (Lewis et al., 2020). Its tokens' vectors are its encoder's. To classify, its decoder reads the text too, and
// the vector of the decoder's last token stands for the whole.
import { type Architecture, CLASSIFIER, type Config, positionRows, type Steps, stackLayers } from "./architecture.js";

const WORDS = "shared.weight";
const FIRST_POSITION = 2;

const positions = (stack: string): string => `${stack}.embed_positions.weight`;

function attention<T>(steps: Steps<T>, queries: T, x: T, name: string, causal = false): T {
  const [query, key, value, output] = ["q", "k", "v", "out"].map((part) => `${name}.${part}_proj`);
  return steps.merge(steps.attend(queries, x, { query, key, value, causal }), queries, output, `${name}_layer_norm`);
}

function feedForward<T>(steps: Steps<T>, x: T, layer: string): T {
  return steps.merge(steps.expand(x, `${layer}.fc1`), x, `${layer}.fc2`, `${layer}.final_layer_norm`);
}

export const bart: Architecture = {
  supports: (raw) =>
    (raw.activation_function ?? "gelu") === "gelu" &&
    !raw.scale_embedding &&
    raw.encoder_attention_heads === raw.decoder_attention_heads &&
    raw.decoder_start_token_id === raw.eos_token_id,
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
  standardName: (name) =>
    name
      .replace(/^model\./, "")
      .replace(/^(en|de)coder\.embed_tokens\.weight$/, WORDS)
      .replace(/^classification_head\.dense/, CLASSIFIER.dense)
      .replace(/^classification_head\.out_proj/, CLASSIFIER.output),
  classifierActivation: "tanh",
  firstPosition: () => FIRST_POSITION,
  tokenLimit: (config) => config.max_position_embeddings,
  embeddingRows: (_, sequences) => ({
    [WORDS]: sequences.flatMap(({ ids }) => ids),
    [positions("encoder")]: positionRows(sequences, FIRST_POSITION),
    [positions("decoder")]: positionRows(sequences, FIRST_POSITION),
  }),
  forward<T>(steps: Steps<T>, config: Config, { layers, pooled }: { layers: number; pooled: boolean }): T[] {
    const words = steps.rows(WORDS);
    const embed = (stack: string, tokens: T): T =>
      steps.embed([tokens, steps.rows(positions(stack))], `${stack}.layernorm_embedding`);
    const encoded = stackLayers(embed("encoder", words), layers, (x, at) =>
      feedForward(steps, attention(steps, x, x, `encoder.layers.${at}.self_attn`), `encoder.layers.${at}`),
    );
    if (!pooled) return encoded;

    // The decoder starts with the token that ends a text, and then follows the text one step behind.
    const decoded = stackLayers(embed("decoder", steps.rotate(words)), config.decoder_layers ?? 0, (x, at, isLast) => {
      const layer = `decoder.layers.${at}`;
      const own = attention(steps, isLast ? steps.pick(x, "last") : x, x, `${layer}.self_attn`, !isLast);
      return feedForward(steps, attention(steps, own, encoded[layers], `${layer}.encoder_attn`), layer);
    });
    return [...encoded, ...decoded];
  },
};
