import { warnUnused } from "../../base/unused-options.js";
import { type SystemOptions, unusedInTraining, warnUnusedInTraining } from "../../systems/unused-options.js";
import { type Entry, settingsOf } from "./entries.js";

/** Warns of each entry's own settings that it does not use, and of shared ones that no entry does. */
export function warnUnusedInComparison(entries: readonly Entry[], shared: SystemOptions & { seeds?: number }): void {
  const unused = entries.map((entry) => {
    const settings = settingsOf(entry, shared);
    warnUnusedInTraining(settings, {
      ...entry.own,
      onWarning: (message) => shared.onWarning?.(`${entry.name}: ${message}`),
    });
    const own = Object.keys(entry.own) as (keyof SystemOptions)[];
    return [...unusedInTraining(settings).keys(), ...own.filter((name) => name !== "system")];
  });
  const byNone = [...new Set(unused[0])].filter((name) => unused.every((names) => names.includes(name)));
  warnUnused(shared, byNone, "each system has its own or no use for it");
  if (entries.every(({ own }) => own.system === "nli")) warnUnused(shared, ["seeds"], "nli draws no random numbers");
}
