import { mean, total } from "../base/lists.js";
import type { Estimate } from "./types.js";

/** The normal quantile of a 95% interval. */
const Z = 1.959963984540054;
/** With fewer labelled posts than this, the model's weight would be fitted to noise. */
const FEWEST_TO_TUNE = 30;

/** Wilson's interval. Unlike share ± z × error, it holds for few posts and for shares near 0 or 1. */
export function wilson(share: number, posts: number): Estimate {
  if (posts === 0) return { share: 0, low: 0, high: 1 };
  const pull = Z ** 2 / posts;
  const centre = (share + pull / 2) / (1 + pull);
  const reach = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4) / (1 + pull);
  return { share, low: share === 0 ? 0 : centre - reach, high: share === 1 ? 1 : centre + reach };
}

/** What a labelled sample says by itself. In a small one, the share moves in steps, and half a step is allowed for. */
export function sampleShare(share: number, posts: number): Estimate {
  const step = posts < FEWEST_TO_TUNE ? 0.5 / posts : 0;
  const [{ low }, { high }] = [Math.max(0, share - step), Math.min(1, share + step)].map((end) => wilson(end, posts));
  return { share, low, high };
}

/** For one stance: whether a post of the sample has it (1 or 0), and the probability that the model gave it. */
export interface Checked {
  truth: number;
  predicted: number;
}

/**
 * A stance's share by power-tuned prediction-powered inference (PPI++): the sample's share, moved by as much as the
 * model says the sample is off. `predictedMean` is over all `posts`, the sample's among them.
 */
export function correctedShare(sample: readonly Checked[], predictedMean: number, posts: number): Estimate {
  const n = sample.length;
  const own = sampleShare(mean(sample.map(({ truth }) => truth)), n);
  const sampleMean = mean(sample.map(({ predicted }) => predicted));
  const spread = total(sample.map(({ predicted }) => (predicted - sampleMean) ** 2));
  const together = total(sample.map(({ truth, predicted }) => (truth - own.share) * (predicted - sampleMean)));
  if (n < FEWEST_TO_TUNE || together < Number.EPSILON * n) return own;

  // PPI++ weighs the mean of the other posts by λ. That is this weight × (1 - n / posts).
  const weight = Math.min(1, together / spread);
  const gap = predictedMean - sampleMean;
  const share = Math.min(1, Math.max(0, own.share + weight * gap));

  // Two mistakes are added to the sample's: one that happens to show none must not make the model look flawless.
  const ownSpread = n * own.share * (1 - own.share);
  const unexplained = ownSpread - 2 * weight * together + weight ** 2 * spread + 2 * weight ** 2;
  const variance = unexplained / (n - 2) / n + (weight ** 2 * spread) / n / posts;
  // Wilson's interval for as many labelled posts as would give this variance alone.
  const corrected = wilson(share, Math.max(n, ownSpread / n / variance));
  return corrected.high - corrected.low <= own.high - own.low ? corrected : own;
}
