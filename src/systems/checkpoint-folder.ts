import { join } from "node:path";
import { hashOf } from "../base/hash.js";
import { packageFacts } from "../base/package-path.js";
import { encoderDigest } from "../encoder/hub/digest.js";
import { precisionOn } from "../encoder/quantise.js";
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
