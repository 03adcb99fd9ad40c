import type { System } from "./system.js";

/** Each is loaded when it is used, so the command line can list them for free. */
export const SYSTEMS = {
  lacrscore: async (): Promise<System> => (await import("./lacrscore/index.js")).lacrscore,
  nli: async (): Promise<System> => (await import("./nli/index.js")).nli,
  classifier: async (): Promise<System> => (await import("./tuned/classifier.js")).classifier,
  "les-gat": async (): Promise<System> => (await import("./tuned/les-gat.js")).lesGat,
  "bart-syntax": async (): Promise<System> => (await import("./tuned/bart-syntax.js")).bartSyntax,
  "dual-view": async (): Promise<System> => (await import("./tuned/dual-view.js")).dualView,
  random: async (): Promise<System> => (await import("./random.js")).random,
};

export type SystemName = keyof typeof SYSTEMS;
export const SYSTEM_NAMES = Object.keys(SYSTEMS) as SystemName[];
export const PRESET_NAMES = ["fast", "default", "best", "paper"] as const;
export const CHAINS = ["pool", "batch"] as const;
export const LOSSES = ["mixed", "contrastive", "contrastive-first"] as const;
export const DEVICES = ["auto", "cpu", "gpu"] as const;
export const PRECISIONS = ["int8", "float32"] as const;
