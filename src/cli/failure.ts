import { CommanderError } from "commander";
import { InputError } from "../base/errors.js";
import { note } from "./progress.js";

const BUGS = [TypeError, RangeError, ReferenceError];

/** Tells the user what went wrong, and gives the exit code: 2 for wrong usage or input, 1 for anything else. */
export function reportFailure(error: unknown): number {
  // Commander has printed its own message, or the help that was asked for.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const { message, stack } = error instanceof Error ? error : new Error(String(error));
  note(`error: ${BUGS.some((bug) => error instanceof bug) ? stack : message}`);
  return error instanceof InputError ? 2 : 1;
}
