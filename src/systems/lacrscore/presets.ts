import { DEFAULT_ENCODER } from "../../encoder/cache.js";
import { NLI_ENCODER } from "../nli/labels.js";
import type { Settings } from "../settings.js";

/** A view is an encoder with its head. A model adds up the scores of its views. */
export interface ViewPlan {
  encoder: string;
  /**
   * - `frozen`: reads the post alone, so once for all claims. It knows topics, and says nothing of use on a new claim.
   * - `pair`: reads post and claim together, and is tuned on stances before its head is fitted.
   * - `paper`: reads them apart, and is tuned together with its head on the margin loss.
   */
  kind: "frozen" | "pair" | "paper";
  epochs: number;
  rate: number;
}

const FROZEN: ViewPlan = { encoder: DEFAULT_ENCODER, kind: "frozen", epochs: 0, rate: 0 };
const NLI: ViewPlan = { encoder: NLI_ENCODER, kind: "pair", epochs: 3, rate: 8e-5 };
const ROBERTA: ViewPlan = { encoder: "FacebookAI/roberta-base", kind: "pair", epochs: 3, rate: 4e-5 };
const PAPER: ViewPlan = {
  encoder: "digitalepidemiologylab/covid-twitter-bert-v2",
  kind: "paper",
  epochs: 36,
  rate: 1e-4,
};

const PRESETS: Record<Settings["preset"], ViewPlan[]> = {
  fast: [FROZEN],
  default: [FROZEN, NLI],
  best: [FROZEN, NLI, ROBERTA],
  paper: [PAPER],
};

export function viewPlans({ preset, encoder, epochs }: Settings): ViewPlan[] {
  return PRESETS[preset].map((plan, at, plans) => ({
    ...plan,
    encoder: (at === plans.length - 1 && encoder) || plan.encoder,
    epochs: epochs ?? plan.epochs,
  }));
}

/** On fewer dev posts than this, the choice of L is luck, and a long chain can cost half the score. */
const FEWEST_TO_CHOOSE_CHAINS = 200;

/** The values of L to choose from on dev, the preferred one first. */
export function chainLengths({ preset, maxChain }: Settings, devPosts: number): number[] {
  if (maxChain !== undefined) return [maxChain];
  if (preset === "paper") return [32];
  return devPosts < FEWEST_TO_CHOOSE_CHAINS ? [1] : [1, 2, 4, 32];
}
