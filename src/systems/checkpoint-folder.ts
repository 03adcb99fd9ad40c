import { join } from "node:path";
import { hashOf } from "../base/hash.js";
import { packageFacts } from "../base/package-path.js";
import { encoderDigest } from "../encoder/hub/digest.js";
import { promisedPrecision } from "../tensor/backends/index.js";
import type { TrainingJob } from "./system.js";

/** Of the files in a checkpoint's folder. It is raised when they change. */
const LAYOUT = 2;

/** A checkpoint serves only a run that would have made the same one. `recipe` is all else that decides that. */
export async function checkpointFolder(
  { checkpoints, runtime }: TrainingJob,
  base: string,
  recipe: unknown,
): Promise<string> {
  const setting = [
    packageFacts().version,
    LAYOUT,
    runtime.device,
    promisedPrecision(runtime),
    await encoderDigest(base),
  ];
  return join(checkpoints, hashOf([setting, recipe]));
}
