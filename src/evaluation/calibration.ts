import { groupBy, total } from "../base/lists.js";
import { boostsFor, decide } from "./decision.js";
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
  /** For `decide`. They change no probability. */
  boosts?: number[];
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
const MOST_SWEEPS = 50;
const TOLERANCE = 1e-5;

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

/** The probabilities, and the label to give. */
export function verdictOf(calibration: Calibration, scored: Scored): { probabilities: number[]; predicted: number } {
  const probabilities = probabilitiesOf(calibration, scored);
  return { probabilities, predicted: decide(probabilities, calibration.boosts) };
}

/** An example with its logits under the calibration so far. */
type Fitted = Example & { logits: number[] };

/** One number of a calibration, which adds itself times `feature` to the logits of `examples`. */
interface Coordinate {
  values: number[];
  at: number;
  feature(example: Example): readonly number[];
  examples: readonly Fitted[];
  prior: number;
  spread: number;
  /** The longest step from a value. Where the softmax is saturated, a full Newton step would overshoot. */
  reach(value: number): number;
}

/** Takes a Newton step towards the most probable value, and gives the step's size. */
function improve({ values, at, feature, examples, prior, spread, reach }: Coordinate): number {
  let slope = (values[at] - prior) / spread ** 2;
  let curvature = 1 / spread ** 2;
  for (const example of examples) {
    const [p0, p1, p2] = softmax(example.logits);
    const x = feature(example);
    const expected = p0 * x[0] + p1 * x[1] + p2 * x[2];
    slope += expected - x[example.truth];
    curvature += p0 * x[0] ** 2 + p1 * x[1] ** 2 + p2 * x[2] ** 2 - expected ** 2;
  }
  const step = -Math.sign(slope) * Math.min(Math.abs(slope / curvature), reach(values[at]));
  values[at] += step;
  for (const example of examples) {
    const x = feature(example);
    for (let stance = 0; stance < 3; stance++) example.logits[stance] += step * x[stance];
  }
  return Math.abs(step);
}

function offsetCoordinates(values: number[], examples: readonly Fitted[], spread: number): Coordinate[] {
  return [ACCEPT, NONE].map((at) => {
    const unit = [0, 0, 0].with(at, 1);
    return { values, at, feature: () => unit, examples, prior: 0, spread, reach: () => 0.5 };
  });
}

export interface FitOptions {
  /** Leaves the offsets at zero. */
  weightsOnly?: boolean;
  /** How far a weight is expected to lie from an even share. */
  weightSpread?: number;
}

/** Fits by coordinate descent on the log loss. */
export function calibrate(
  dev: readonly Example[],
  views: number,
  stances: number[],
  { weightsOnly, weightSpread = WEIGHT_SPREAD }: FitOptions = {},
): Calibration {
  const weights = new Array<number>(views).fill(1 / views);
  const calibration: Calibration = { stances, weights, offsets: [0, 0, 0], claimOffsets: {} };
  const examples = dev.map((example) => ({ ...example, logits: logitsOf(calibration, example) }));
  const coordinates = weights.map(
    (prior, at): Coordinate => ({
      values: weights,
      at,
      feature: ({ scores }) => scores[at],
      examples,
      prior,
      spread: weightSpread,
      // Half its value at most, so that a weight stays positive.
      reach: (weight) => weight / 2,
    }),
  );
  if (!weightsOnly) {
    coordinates.push(...offsetCoordinates(calibration.offsets, examples, OFFSET_SPREAD));
    for (const [claim, members] of groupBy(examples, (example) => example.claim)) {
      calibration.claimOffsets[claim] = [0, 0, 0];
      coordinates.push(...offsetCoordinates(calibration.claimOffsets[claim], members, CLAIM_OFFSET_SPREAD));
    }
  }
  for (let sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    if (total(coordinates.map(improve)) < TOLERANCE) break;
  }
  const boosts = boostsFor(examples.map(({ truth, logits }) => ({ truth, probabilities: softmax(logits) })));
  return { ...calibration, boosts };
}
