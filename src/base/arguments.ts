// What the API's callers can get wrong where no compiler checks them.
import { InputError } from "./errors.js";

/** Refuses an option that is given and is not a whole number from `least` up. */
export function checkWhole(name: string, value: number | undefined, least = 1): void {
  if (value === undefined || (Number.isSafeInteger(value) && value >= least)) return;
  throw new InputError(`${name} is ${value}. Give a whole number from ${least} up.`);
}

export function checkPath(name: string, path: string): void {
  if (typeof path !== "string" || path === "") throw new InputError(`Give ${name} as a path.`);
}

export function checkOptions(options: object): void {
  if (typeof options !== "object" || options === null) throw new InputError("Give the options as an object.");
  for (const [name, value] of Object.entries(options)) {
    if (/^on[A-Z]/.test(name) && value !== undefined && typeof value !== "function")
      throw new InputError(`${name} must be a function.`);
  }
}
