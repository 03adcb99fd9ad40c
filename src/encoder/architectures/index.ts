import type { Architecture, RawConfig } from "./architecture.js";
import { bart } from "./bart.js";
import { bert } from "./bert.js";
import { deberta } from "./deberta.js";

/** By the `model_type` of config.json. */
const ARCHITECTURES = new Map<unknown, Architecture>([
  ["bert", bert],
  ["roberta", bert],
  ["xlm-roberta", bert],
  ["deberta-v2", deberta],
  ["bart", bart],
]);

export const ARCHITECTURE_NAMES = "BERT, RoBERTa, XLM-R, DeBERTa-v3 and BART";

/** Whether our own graphs compute it. */
export function isSupported(raw: RawConfig): boolean {
  return ARCHITECTURES.get(raw.model_type)?.supports(raw) ?? false;
}

/** For a config that `isSupported`. */
export function architectureOf({ model_type: type }: { model_type?: unknown }): Architecture {
  return ARCHITECTURES.get(type) as Architecture;
}
