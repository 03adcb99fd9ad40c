// ModernBERT (Warner et al., 2024): norms come first, positions are rotary, the feed-forward layer has a gate, and most
// layers attend only to nearby tokens.
import { gather, gelu, multiply, pool, rotaryTurns, rotate, slice, startsOf } from "../../tensor/ops/index.js";
import type { Value } from "../../tensor/pass.js";
import {
  type Architecture,
  CLASSIFIER,
  type Config,
  type Layers,
  type RawConfig,
  stackLayers,
  tokenIds,
} from "./architecture.js";

type Rotary = Record<string, { rope_theta?: number; rope_type?: string } | undefined>;

const DEFAULTS = {
  global_attn_every_n_layers: 3,
  local_attention: 128,
  global_rope_theta: 160_000,
  local_rope_theta: 10_000,
};

/** Configs since transformers 5 list the layers' kinds and their rotary settings. Earlier ones have single numbers. */
function reachOf(config: Config, at: number): { base: number; window?: number } {
  const listed = (config.layer_types as string[] | undefined)?.[at];
  const isGlobal = listed ? listed === "full_attention" : at % Number(config.global_attn_every_n_layers) === 0;
  const rotary = (config.rope_parameters as Rotary | undefined)?.[isGlobal ? "full_attention" : "sliding_attention"];
  const base = rotary?.rope_theta ?? Number((!isGlobal && config.local_rope_theta) || config.global_rope_theta);
  return { base, window: isGlobal ? undefined : Math.floor(Number(config.local_attention) / 2) };
}

function hasPlainRotary({ rope_parameters: kinds, rope_scaling: scaling }: RawConfig): boolean {
  return (
    !scaling && Object.values((kinds ?? {}) as Rotary).every((kind) => (kind?.rope_type ?? "default") === "default")
  );
}

function attention({ pass, config, lengths, linear, attend, constant }: Layers, x: Value, at: number): Value {
  const width = config.hidden_size;
  const { base, window } = reachOf(config, at);
  const turns = constant(`turns by ${base}`, (maxTokens) =>
    pass.input(rotaryTurns(maxTokens, width / config.num_attention_heads, base)),
  );
  const all = linear(x, `layers.${at}.attn.Wqkv`);
  const turned = rotate(slice(all, 0, 2 * width), turns, lengths);
  return attend(slice(turned, 0, width), slice(turned, width), slice(all, 2 * width), {
    before: window,
    after: window,
  });
}

export const modernBert: Architecture = {
  namings: {
    modernbert: {
      className: "ModernBertForSequenceClassification",
      prefix: "model.",
      classifier: { hidden: "head.dense", norm: "head.norm", output: "classifier" },
      unused: /^decoder\./,
    },
  },
  supports: (raw) =>
    [raw.hidden_activation, raw.classifier_activation].every((activation) => (activation ?? "gelu") === "gelu") &&
    !raw.norm_bias &&
    hasPlainRotary(raw),
  configOf: (raw) =>
    ({
      ...DEFAULTS,
      ...raw,
      layer_norm_eps: raw.norm_eps ?? 1e-5,
      hidden_dropout_prob: 0,
      attention_probs_dropout_prob: raw.attention_dropout ?? 0,
    }) as RawConfig as Config,
  optionalBiases: true,
  tunedSettings: { classifier_bias: true },
  tokenLimit: (config) => config.max_position_embeddings,
  forward(layers, { depth, pooled }) {
    const { config, lengths, lookUp, linear, norm, dropOut } = layers;
    const words = norm(lookUp("embeddings.tok_embeddings.weight", tokenIds(layers)), "embeddings.norm");
    const states = stackLayers(dropOut(words, Number(config.embedding_dropout ?? 0)), depth, (x, at) => {
      const layer = `layers.${at}`;
      const mixed = attention(layers, at === 0 ? x : norm(x, `${layer}.attn_norm`), at);
      const attended = linear(mixed, `${layer}.attn.Wo`, { residual: x });
      const both = linear(norm(attended, `${layer}.mlp_norm`), `${layer}.mlp.Wi`);
      const half = both.dims[1] / 2;
      const gated = multiply(gelu(slice(both, 0, half)), slice(both, half));
      return linear(dropOut(gated, Number(config.mlp_dropout ?? 0)), `${layer}.mlp.Wo`, { residual: attended });
    });
    if (depth < config.num_hidden_layers) return states;
    const last = norm(states[depth], "final_norm");
    if (!pooled) return states.with(depth, last);
    const isMean = config.classifier_pooling === "mean";
    return states.with(depth, isMean ? pool(last, lengths, "mean") : gather(last, startsOf(lengths).slice(0, -1)));
  },
  classify: ({ linear, norm }, pooled) =>
    linear(norm(linear(pooled, CLASSIFIER.hidden, { gelu: true }), CLASSIFIER.norm), CLASSIFIER.output),
};
