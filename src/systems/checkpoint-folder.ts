import { join } from "node:path";
import { encoderDigest } from "../encoder/digest.js";
import { precisionOn } from "../encoder/quantise.js";
import { packageFacts } from "../engine/package-path.js";
import { hashOf } from "./hash.js";
import type { TrainingJob } from "./system.js";

/** A checkpoint serves only a run that would have made the same one. `recipe` is all else that decides that. */
export async function checkpointFolder(
  { checkpoints, runtime }: TrainingJob,
  base: string,
  recipe: unknown,
): Promise<string> {
  const { device, precision } = runtime;
  const setting = [packageFacts().version, device, precisionOn(device, precision), await encoderDigest(base)];
  return join(checkpoints, hashOf([setting, recipe]));
}
