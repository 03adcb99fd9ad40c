import { SAFETENSORS, weightsFile } from "../../encoder/files.js";
import { locateEncoder } from "../../encoder/locate.js";
import type { OnProgress } from "../../encoder/types.js";
import { InputError } from "../../engine/errors.js";
import { viewPlans } from "../lacrscore/presets.js";
import { NLI_ENCODER } from "../nli/labels.js";
import type { Settings } from "../settings.js";
import { RECIPES } from "../tuned/recipes.js";

/** The encoders that a system will use, each with how its preset tunes it, if it does. */
export function recipeOf(settings: Settings): { encoder?: string; tuning?: object }[] {
  const { system, preset, encoder } = settings;
  if (system === "random") return [];
  if (system === "nli") return [{ encoder: encoder ?? NLI_ENCODER }];
  if (system === "lacrscore") return viewPlans(settings);
  // bart-syntax has default encoders of its own.
  return [
    { encoder: encoder ?? (system === "bart-syntax" ? undefined : RECIPES[preset].encoder), tuning: RECIPES[preset] },
  ];
}

/** Fetches them, so that a run hours from now does not fail for want of one. */
export async function checkEncoders(name: string, settings: Settings, onProgress?: OnProgress): Promise<void> {
  for (const { encoder, tuning } of recipeOf(settings)) {
    const weights = encoder && (await weightsFile(await locateEncoder(encoder, onProgress)));
    if (weights && tuning && weights !== SAFETENSORS)
      throw new InputError(`${name} tunes its encoder, and ${encoder} runs only frozen. Give --encoder another.`);
  }
}
