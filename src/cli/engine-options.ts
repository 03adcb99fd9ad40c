import { type Command, InvalidArgumentError, Option } from "commander";
import { BACKENDS } from "../engine/types.js";

/** Parses an option that takes a whole number from 1 up. */
export function positiveInteger(text: string): number {
  const value = Number(text);
  if (!Number.isSafeInteger(value) || value < 1) throw new InvalidArgumentError("Give a whole number from 1 up.");
  return value;
}

export function threadsOption(): Option {
  return new Option("--threads <n>", "threads to use (default: all cores)").argParser(positiveInteger);
}

/** Adds `--backend` and `--threads`, which parse to the engine's options of the same names. */
export function addEngineOptions(command: Command): Command {
  return command
    .addOption(new Option("--backend <name>", "where the engine runs").choices(["auto", ...BACKENDS]).default("auto"))
    .addOption(threadsOption());
}
