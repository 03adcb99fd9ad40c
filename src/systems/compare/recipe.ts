import { SAFETENSORS, weightsFile } from "../../encoder/files.js";
import { locateEncoder } from "../../encoder/locate.js";
import type { OnProgress } from "../../encoder/types.js";
import { InputError } from "../../engine/errors.js";
import { viewPlans } from "../lacrscore/presets.js";
import { NLI_ENCODER } from "../nli/labels.js";
import type { Settings } from "../settings.js";
import { recipeFor } from "../tuned/recipes.js";

/** The encoders that a system will use, each with how its preset tunes it, if it does. */
export function recipeOf(settings: Settings): { encoder: string; tuning?: object }[] {
  const { system, encoder } = settings;
  if (system === "random") return [];
  if (system === "nli") return [{ encoder: encoder ?? NLI_ENCODER }];
  if (system === "lacrscore") return viewPlans(settings);
  const { encoder: tuned, ...tuning } = recipeFor(settings);
  return [{ encoder: tuned, tuning }];
}

/** Fetches them, so that a run hours from now does not fail for want of one. */
export async function checkEncoders(name: string, settings: Settings, onProgress?: OnProgress): Promise<void> {
  for (const { encoder, tuning } of recipeOf(settings)) {
    const weights = await weightsFile(await locateEncoder(encoder, onProgress));
    if (tuning && weights !== SAFETENSORS)
      throw new InputError(`${name} tunes its encoder, and ${encoder} runs only frozen. Give --encoder another.`);
  }
}
