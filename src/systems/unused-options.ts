// Which options each system has a use for.
import { warnUnused } from "../base/unused-options.js";
import { viewPlans } from "./lacrscore/presets.js";
import type { SystemName } from "./names.js";
import { NEEDS, type SystemFiles } from "./needs.js";
import type { Settings, SettingsInput } from "./settings.js";
import type { RunOptions } from "./system.js";

export type SystemOptions = SettingsInput & SystemFiles & RunOptions & { dev?: unknown; checkpoints?: string };
type Name = keyof SystemOptions;

const TUNING: Name[] = ["preset", "encoder", "seed", "dev", "rate", "epochs", "checkpoints"];
const CLASSIFYING: Name[] = [...TUNING, "postOnly"];

/** Beside the files in `NEEDS`. An option that no system lists holds for all of them. */
const USES: Record<SystemName, Name[]> = {
  lacrscore: [...TUNING, "ke", "dim", "maxChain", "chains", "keepText", "backend"],
  nli: ["encoder"],
  classifier: CLASSIFYING,
  "les-gat": CLASSIFYING,
  "bart-syntax": [...CLASSIFYING, "loss"],
  "dual-view": CLASSIFYING,
  random: ["seed"],
};
const OF_SOME = [...new Set([...Object.values(USES), ...Object.values(NEEDS).map(({ files }) => files)].flat())];

function foreignTo(system: SystemName): Name[] {
  return OF_SOME.filter((name) => ![...USES[system], ...NEEDS[system].files].includes(name));
}

/** The options that training with these settings does not use, each with the reason. */
export function unusedInTraining(settings: Settings): Map<Name, string> {
  const { system, preset, maxChain } = settings;
  const unused = new Map(foreignTo(system).map((name) => [name, `the ${system} system has no use for it`]));
  if (system !== "lacrscore") return unused;
  if (!viewPlans(settings).some(({ tuning }) => tuning))
    for (const name of ["epochs", "checkpoints"] as const) unused.set(name, `the preset ${preset} tunes no encoder`);
  if (maxChain === 1) unused.set("chains", "--max-chain 1 leaves no chains");
  return unused;
}

export function warnUnusedInTraining(settings: Settings, options: SystemOptions): void {
  for (const [name, reason] of unusedInTraining(settings)) warnUnused(options, [name], reason);
}

/** The same for the options that a model is loaded with. */
export function warnUnusedInScoring(system: SystemName, { backend, parses, onWarning }: RunOptions): void {
  const options: SystemOptions = { backend, parses, onWarning };
  warnUnused(options, foreignTo(system), `the ${system} system has no use for it`);
}
