import { viewPlans } from "../../systems/lacrscore/presets.js";
import { NLI_ENCODER } from "../../systems/nli/labels.js";
import type { Settings } from "../../systems/settings.js";
import { recipeFor } from "../../systems/tuned/recipes.js";

/** The encoders that a system will use, each with how its preset tunes it, if it does. */
export function recipeOf(settings: Settings): { encoder: string; tuning?: object }[] {
  const { system, encoder } = settings;
  if (system === "random") return [];
  if (system === "nli") return [{ encoder: encoder ?? NLI_ENCODER }];
  if (system === "lacrscore") return viewPlans(settings);
  const { encoder: tuned, ...tuning } = recipeFor(settings);
  return [{ encoder: tuned, tuning }];
}
