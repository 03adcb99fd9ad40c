import { DEFAULT_ENCODER } from "../../encoder/hub/names.js";
import type { FineTuneOptions } from "../../encoder/tuning/fine-tune.js";
import { NLI_ENCODER } from "../nli/labels.js";
import type { Settings } from "../settings.js";

export const VIEW_KINDS = ["frozen", "pair", "paper"] as const;

/** A view is an encoder with its head. A model adds up the scores of its views. */
export interface ViewPlan {
  encoder: string;
  /**
   * - `frozen`: reads the post alone, so once for all claims. It knows topics, and says nothing of use on a new claim.
   * - `pair`: reads them together, and is tuned on stances before its head is fitted.
   * - `paper`: reads them apart, and is tuned together with its head on the margin loss.
   */
  kind: (typeof VIEW_KINDS)[number];
  /** Absent where the encoder stays as it is. Without a rate, the encoder's size decides. */
  tuning?: Pick<FineTuneOptions, "epochs" | "frozenShare" | "adapters"> & { rate?: number };
  /** The head's learning rate, where the user gave a rate and no view is tuned. */
  headRate?: number;
}

const FROZEN: ViewPlan = { encoder: DEFAULT_ENCODER, kind: "frozen" };
const TUNED: ViewPlan = {
  encoder: NLI_ENCODER,
  kind: "pair",
  tuning: { epochs: 3, rate: 5e-5, frozenShare: 1 / 3, adapters: true },
};
const LARGE: ViewPlan = {
  encoder: "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli",
  kind: "pair",
  tuning: { epochs: 3, rate: 2e-5, frozenShare: 1 / 2, adapters: true },
};
const PAPER: ViewPlan = {
  encoder: "digitalepidemiologylab/covid-twitter-bert-v2",
  kind: "paper",
  tuning: { epochs: 36, rate: 1e-4 },
};

const PRESETS: Record<Settings["preset"], ViewPlan[]> = {
  fast: [FROZEN],
  default: [FROZEN, TUNED],
  best: [FROZEN, TUNED, LARGE],
  paper: [PAPER],
};

export function viewPlans({ preset, encoder, epochs, rate: given }: Settings): ViewPlan[] {
  return PRESETS[preset].map((plan, at, plans) => {
    const other = at === plans.length - 1 && encoder !== plan.encoder ? encoder : undefined;
    // The paper's rate is part of the paper. Ours suit their own encoders.
    const rate = given ?? (other && plan.kind !== "paper" ? undefined : plan.tuning?.rate);
    const tuning = plan.tuning && { ...plan.tuning, epochs: epochs ?? plan.tuning.epochs, rate };
    const headRate = plans.some((one) => one.tuning) ? undefined : given;
    return { ...plan, encoder: other ?? plan.encoder, tuning, headRate };
  });
}

/** On fewer dev posts than this, the choice of L is luck, and a long chain can cost half the score. */
const FEWEST_TO_CHOOSE_CHAINS = 200;

/** The values of L to choose from on dev, the preferred one first. */
export function chainLengths({ preset, maxChain }: Settings, devPosts: number): number[] {
  if (maxChain !== undefined) return [maxChain];
  if (preset === "paper") return [32];
  return devPosts < FEWEST_TO_CHOOSE_CHAINS ? [1] : [1, 2, 4, 32];
}
