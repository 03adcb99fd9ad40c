import type { Architecture, Config, RawConfig } from "./architecture.js";
import { bart } from "./bart.js";
import { bert } from "./bert.js";
import { deberta } from "./deberta.js";
import { modernBert } from "./modernbert.js";

export const ARCHITECTURE_NAMES = "BERT, RoBERTa, XLM-R, DeBERTa-v3, ModernBERT and BART";

/** By the `model_type` of config.json. */
const ARCHITECTURES = new Map<unknown, Architecture>(
  [bert, deberta, modernBert, bart].flatMap((one) => Object.keys(one.namings).map((type) => [type, one] as const)),
);

/** Whether our own kernels compute it. */
export function isSupported(raw: RawConfig): boolean {
  return ARCHITECTURES.get(raw.model_type)?.supports(raw) ?? false;
}

/** For a config that `isSupported`. */
export function architectureOf({ model_type: type }: { model_type?: unknown }): Architecture {
  return ARCHITECTURES.get(type) as Architecture;
}

export function tokenLimit(config: Config): number {
  return architectureOf(config).tokenLimit(config);
}
