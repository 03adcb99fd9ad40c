// Apart from the systems themselves, so that the command line can list them without loading any.
export const SYSTEM_NAMES = [
  "lacrscore",
  "nli",
  "classifier",
  "les-gat",
  "bart-syntax",
  "dual-view",
  "random",
] as const;
export type SystemName = (typeof SYSTEM_NAMES)[number];
export const PRESET_NAMES = ["fast", "default", "best", "paper"] as const;
export const CHAINS = ["pool", "batch"] as const;
export const LOSSES = ["mixed", "contrastive", "contrastive-first"] as const;
export const DEVICES = ["auto", "cpu", "gpu"] as const;
export const PRECISIONS = ["int8", "float32"] as const;
