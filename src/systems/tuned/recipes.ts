import type { Config } from "../../encoder/architectures/architecture.js";
import { DEFAULT_ENCODER } from "../../encoder/hub/names.js";
import type { Settings } from "../settings.js";

export interface Recipe {
  encoder: string;
  epochs: number;
  /** Default: `rateFor` the encoder. */
  rate?: number;
  /** Default: `rate`. New layers have further to go than trained ones. */
  headRate?: number;
  weightDecay?: number;
  batch?: number;
  /** Gives the encoder a bare topic as it is, not `asStatement`. */
  plainClaims?: boolean;
}

const DEFAULT: Recipe = { encoder: DEFAULT_ENCODER, epochs: 3, headRate: 1e-3 };

const RECIPES: Record<Settings["preset"], Recipe> = {
  fast: { ...DEFAULT, epochs: 2 },
  default: DEFAULT,
  best: { ...DEFAULT, encoder: "FacebookAI/roberta-base" },
  // The SMM4H paper's settings for COVID-Twitter-BERT. Neither paper gives any for the other systems.
  paper: {
    encoder: "digitalepidemiologylab/covid-twitter-bert-v2",
    epochs: 10,
    rate: 4e-5,
    weightDecay: 0,
    batch: 8,
    plainClaims: true,
  },
};

/** The preset's recipe, with what the settings put in its place. */
export function recipeFor({ system, preset, encoder, epochs, rate }: Settings): Recipe {
  const recipe = RECIPES[preset];
  const takesBart = system === "bart-syntax" && recipe.encoder !== DEFAULT_ENCODER;
  return {
    ...recipe,
    encoder: encoder ?? (takesBart ? "facebook/bart-base" : recipe.encoder),
    epochs: epochs ?? recipe.epochs,
    rate: rate ?? recipe.rate,
  };
}

/** A deeper or wider encoder needs smaller steps. */
export function rateFor({ hidden_size: width, num_hidden_layers: layers, decoder_layers: more = 0 }: Config): number {
  if (width > 768) return 2e-5;
  if (layers + more > 6) return 4e-5;
  return width > 384 ? 8e-5 : 1e-4;
}
