import { InputError } from "../engine/errors.js";

/** Refuses an option of the API that is given and is not a whole number from `least` up. */
export function checkWhole(name: string, value: number | undefined, least = 1): void {
  if (value === undefined || (Number.isSafeInteger(value) && value >= least)) return;
  throw new InputError(`${name} is ${value}. Give a whole number from ${least} up.`);
}
