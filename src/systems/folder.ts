// What a system knows of the model's folder that it fills.
import { join } from "node:path";
import { InputError } from "../base/errors.js";
import { withLock } from "../base/lock.js";

/** The one file that changes after training. It carries its own digest. */
export const GRAPHS = "graphs.safetensors";

/** Where a model keeps each of its encoders, counted from 0. */
export function encoderFolder(model: string, place: number): string {
  return join(model, `encoder-${place + 1}`);
}

export function damaged(folder: string, cause: string): InputError {
  return new InputError(`${folder} is damaged: ${cause}. Copy the whole folder again, or train again.`);
}

/** Runs `change` while no other run changes or replaces the model in `folder`. */
export function whileUnchanged<T>(folder: string, change: () => Promise<T>): Promise<T> {
  return withLock({ folder, name: "model" }, change);
}
