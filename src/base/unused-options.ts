// An option that was given either takes effect or earns a warning.
import { type Warn, warnInto } from "./warnings.js";

/** The options that a function takes. As a record, so that the compiler can check it against the options' type. */
export type OptionNames<Options> = Record<keyof Options, true>;

export function optionNames<Name extends string>(...names: Name[]): Record<Name, true> {
  return Object.fromEntries(names.map((name) => [name, true])) as Record<Name, true>;
}

/** `false` and `auto` ask for nothing. */
export function isGiven(value: unknown): boolean {
  return value !== undefined && value !== false && value !== "auto";
}

function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** Warns of each of `names` that is given, once to a listener. `reason` completes "… is not used, as". */
export function warnUnused<Options extends { onWarning?: Warn }>(
  options: Options,
  names: readonly (keyof Options & string)[],
  reason: string,
): void {
  for (const name of names.filter((one) => isGiven(options[one])))
    warnInto([], options.onWarning)(`${flagOf(name)} is not used, as ${reason}.`);
}

/** Warns of options that a function does not have: misspelt ones, and those of another function. */
export function warnUnknown(call: string, options: unknown, known: object): void {
  const { onWarning } = (options ?? {}) as { onWarning?: Warn };
  if (typeof onWarning !== "function") return;
  for (const [name, value] of Object.entries(options as object)) {
    if (value !== undefined && !Object.hasOwn(known, name))
      warnInto([], onWarning)(`${call} has no option "${name}", so it is not used.`);
  }
}

/** The options among `names`. */
export function pickOptions<Options extends object>(options: Options, names: object): Options {
  return Object.fromEntries(Object.entries(options).filter(([name]) => Object.hasOwn(names, name))) as Options;
}
