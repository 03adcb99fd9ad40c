import { groupBy, mean, total } from "../tensor/lists.js";
import { ACCEPT, NONE } from "./scores.js";

/** Turns the scores of several views into probabilities: a softmax over their weighted sum plus offsets. */
export interface Calibration {
  /** The stances that can be given. One that the labels never held is never predicted. */
  stances: number[];
  /** For each view. With one view this is one over the temperature. */
  weights: number[];
  /** For each stance. No Stance's moves the threshold. */
  offsets: number[];
  /** Further offsets, by claim number. */
  claimOffsets: Record<number, number[]>;
}

export interface Scored {
  claim: number;
  /** For each view, a score for each stance. */
  scores: number[][];
}

export interface Example extends Scored {
  truth: number;
}

// The spreads of the Gaussian priors, which keep a small dev set from pulling the fit far.
const WEIGHT_SPREAD = 0.25;
const OFFSET_SPREAD = 0.3;
const CLAIM_OFFSET_SPREAD = 0.2;
const LEAST_WEIGHT = 0.01;
const MOST_SWEEPS = 100;
const TOLERANCE = 1e-6;

export function softmax(logits: readonly number[]): number[] {
  const largest = Math.max(...logits);
  const powers = logits.map((logit) => Math.exp(logit - largest));
  const sum = total(powers);
  return powers.map((power) => power / sum);
}

export function logitsOf(
  { stances, weights, offsets, claimOffsets }: Calibration,
  { claim, scores }: Scored,
): number[] {
  return offsets.map((offset, stance) => {
    if (!stances.includes(stance)) return -Infinity;
    const weighted = weights.reduce((sum, weight, view) => sum + weight * scores[view][stance], 0);
    return weighted + offset + (claimOffsets[claim]?.[stance] ?? 0);
  });
}

export function probabilitiesOf(calibration: Calibration, scored: Scored): number[] {
  return softmax(logitsOf(calibration, scored));
}

export function logLoss(calibration: Calibration, examples: readonly Example[]): number {
  return -mean(examples.map((example) => Math.log(probabilitiesOf(calibration, example)[example.truth])));
}

/** One number of a calibration, which adds itself times `feature` to the logits of `examples`. */
interface Coordinate {
  values: number[];
  at: number;
  feature(example: Example): readonly number[];
  examples: readonly Example[];
  spread: number;
  least?: number;
}

/** Takes a Newton step towards the most probable value, and gives the step's size. */
function improve(calibration: Calibration, coordinate: Coordinate, prior: number): number {
  const { values, at, feature, examples, spread, least = -Infinity } = coordinate;
  let [slope, curvature] = [(values[at] - prior) / spread ** 2, 1 / spread ** 2];
  for (const example of examples) {
    const [probabilities, x] = [probabilitiesOf(calibration, example), feature(example)];
    const expected = total(probabilities.map((p, stance) => p * x[stance]));
    slope += expected - x[example.truth];
    curvature += total(probabilities.map((p, stance) => p * (x[stance] - expected) ** 2));
  }
  // Where the softmax is saturated the curvature is tiny, and a full step would overshoot.
  const longest = least > 0 ? values[at] / 2 : 0.5;
  const before = values[at];
  values[at] = Math.max(least, before - Math.max(-longest, Math.min(longest, slope / curvature)));
  return Math.abs(values[at] - before);
}

/** Fits by coordinate descent on the log loss. `weightsOnly` leaves the offsets at zero. */
export function calibrate(
  examples: readonly Example[],
  views: number,
  stances: number[],
  weightsOnly = false,
): Calibration {
  const weights = new Array<number>(views).fill(1 / views);
  const calibration: Calibration = { stances, weights, offsets: [0, 0, 0], claimOffsets: {} };
  const coordinates = weights.map((_, at): Coordinate => {
    return {
      values: weights,
      at,
      feature: ({ scores }) => scores[at],
      examples,
      spread: WEIGHT_SPREAD,
      least: LEAST_WEIGHT,
    };
  });
  const addOffsets = (values: number[], members: readonly Example[], spread: number): void => {
    for (const at of [ACCEPT, NONE]) {
      const feature = [0, 0, 0].with(at, 1);
      coordinates.push({ values, at, feature: () => feature, examples: members, spread });
    }
  };
  if (!weightsOnly) {
    addOffsets(calibration.offsets, examples, OFFSET_SPREAD);
    for (const [claim, members] of groupBy(examples, (example) => example.claim)) {
      calibration.claimOffsets[claim] = [0, 0, 0];
      addOffsets(calibration.claimOffsets[claim], members, CLAIM_OFFSET_SPREAD);
    }
  }
  const priors = coordinates.map(({ values, at }) => values[at]);
  for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    const moved = total(coordinates.map((coordinate, at) => improve(calibration, coordinate, priors[at])));
    if (moved < TOLERANCE) break;
  }
  return calibration;
}
