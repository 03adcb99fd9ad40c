// A transfer detaches an array's buffer, and the array then reads as empty. Calls read their input over many turns of
// the event loop, so one that has lost an array must not give its result.
import { InputError } from "../base/errors.js";
import type { Runner } from "./task.js";

export const FIXED_GRAPH_ARRAYS = ["agree", "disagree", "core", "known", "knownStances", "pool"];
export const GRAPH_ARRAYS = [...FIXED_GRAPH_ARRAYS, "unknown"];
export const LINK_ARRAYS = ["relation", "core", "heads", "tails"];

/**
 * Node 20 has no `ArrayBuffer.detached`. Nor is the length enough: optimised code that has met a resizable buffer gives
 * a detached array its old length.
 */
function isDetached(array: unknown): boolean {
  try {
    if (ArrayBuffer.isView(array)) (array as Partial<Uint8Array>).at?.(0);
    return false;
  } catch {
    return true;
  }
}

/** Notes the arrays' lengths now. The function throws if one has changed. Input of a wrong type is left to `check.ts`. */
function noteLengths(input: unknown, fields: readonly string[]): () => void {
  const owners = Array.isArray(input) ? input : [input];
  const arrays: ({ length?: number } | undefined)[] = [];
  for (const owner of owners) for (const field of fields) arrays.push(owner?.[field]);
  const lengths = arrays.map((array) => array?.length);
  return () => {
    const at = arrays.findIndex((array, i) => array?.length !== lengths[i] || isDetached(array));
    if (at < 0) return;
    const owner = owners === input ? `graphs[${Math.floor(at / fields.length)}]: ` : "";
    throw new InputError(
      `${owner}${fields[at % fields.length]} was detached or resized. Leave its buffer alone until the call ends.`,
    );
  };
}

/**
 * Runs `call`, and rejects in place of its outcome if an array of `input`, an object or a list of graphs, is detached or
 * resized by then. The runner that `call` gets does not take that for a failure of the GPU.
 */
export async function watchInput<Result>(
  runner: Runner,
  input: unknown,
  fields: readonly string[],
  call: (runner: Runner) => Promise<Result>,
): Promise<Result> {
  const check = noteLengths(input, fields);
  const blameInput = (error: unknown): never => {
    check();
    throw error;
  };
  const result = await call({
    run: (task) => runner.run({ ...task, run: (backend) => task.run(backend).catch(blameInput) }),
  }).catch(blameInput);
  check();
  return result;
}
