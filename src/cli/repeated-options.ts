import type { Command } from "commander";
import { warn } from "./progress.js";
import { repeatable } from "./tasks.js";

/** Of an option that takes one value, Commander keeps the last and says nothing. */
export function warnOfRepeatedOptions(command: Command): void {
  for (const option of command.options.filter(({ parseArg }) => parseArg !== repeatable)) {
    let earlier: string | undefined;
    command.on(`option:${option.name()}`, (value?: string) => {
      if (earlier !== undefined && earlier !== value) {
        warn(`${option.long} takes one value, so only the last is used.`);
      }
      earlier = value ?? undefined;
    });
  }
  for (const inner of command.commands) warnOfRepeatedOptions(inner);
}
