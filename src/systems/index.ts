import type { SystemName } from "./names.js";
import type { System } from "./system.js";

/** Each is loaded when it is used. */
export const SYSTEMS: Record<SystemName, () => Promise<System>> = {
  lacrscore: async () => (await import("./lacrscore/index.js")).lacrscore,
  nli: async () => (await import("./nli/index.js")).nli,
  classifier: async () => (await import("./tuned/classifier.js")).classifier,
  "les-gat": async () => (await import("./tuned/les-gat.js")).lesGat,
  "bart-syntax": async () => (await import("./tuned/bart-syntax.js")).bartSyntax,
  "dual-view": async () => (await import("./tuned/dual-view.js")).dualView,
  random: async () => (await import("./random.js")).random,
};
