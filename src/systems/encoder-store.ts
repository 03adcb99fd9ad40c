// Puts a model's encoders in its folder. Each base is kept once, as it was downloaded, with any adapters beside it.
import { join } from "node:path";
import { copyEncoder } from "../encoder/hub/files.js";
import { copyAdapters, isAdapted } from "../encoder/weights/adapters.js";
import { encoderFolder } from "./folder.js";

/** Stores the next encoder, and gives its folder. `tuned` is what `fineTune` made of the base, if anything. */
export type EncoderStore = (base: string, tuned?: string) => Promise<string>;

export function encoderStore(model: string): EncoderStore {
  const bases = new Map<string, string>();
  let count = 0;

  async function storeBase(base: string, folder: string): Promise<string> {
    await copyEncoder(base, folder);
    bases.set(base, folder);
    return folder;
  }

  return async (base, tuned) => {
    const folder = encoderFolder(model, count++);
    if (tuned === undefined) return storeBase(base, folder);
    // A base has a folder of its own, so that no other program takes it for the tuned encoder.
    if (isAdapted(tuned))
      await copyAdapters(tuned, folder, bases.get(base) ?? (await storeBase(base, join(model, `base-${count}`))));
    else await copyEncoder(tuned, folder);
    return folder;
  };
}
