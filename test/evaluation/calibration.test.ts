import fc from "fast-check";
import { expect, test } from "vitest";
import { indexOfLargest, total } from "../../src/base/lists.js";
import { seeded } from "../../src/base/random.js";
import {
  type Calibration,
  calibrate,
  type Example,
  logitsOf,
  probabilitiesOf,
  softmax,
} from "../../src/evaluation/calibration.js";
import { ACCEPT, macroF1, NONE, REJECT } from "../../src/evaluation/scores.js";
import { searchThresholds } from "../../src/evaluation/thresholds.js";

const ALL = [ACCEPT, REJECT, NONE];

/** The first view is four times too sure and the second is noise. On claim 1, No Stance is likelier than they say. */
function drawExamples(count: number, seed = 1): Example[] {
  const random = seeded(seed);
  return Array.from({ length: count }, (_, at) => {
    const [claim, logits] = [at % 2, ALL.map(() => 5 * random())];
    const [accept, reject] = softmax(logits.with(NONE, logits[NONE] + claim));
    const draw = random();
    const truth = Number(draw > accept) + Number(draw > accept + reject);
    return { claim, truth, scores: [logits.map((logit) => 4 * logit), ALL.map(() => 5 * random())] };
  });
}

test("calibration finds the temperature, mutes a useless view, and moves one claim's threshold", () => {
  const { weights, claimOffsets } = calibrate(drawExamples(4000), 2, ALL);
  expect(weights).toEqual([expect.closeTo(0.25, 1), expect.closeTo(0, 1)]);
  expect(claimOffsets[1][NONE] - claimOffsets[0][NONE]).toBeGreaterThan(0.7);
});

test("with no dev posts the views count alike, and a stance that was never seen is never given", () => {
  const calibration = calibrate([], 2, [ACCEPT, REJECT]);
  const probabilities = probabilitiesOf(calibration, {
    claim: 5,
    scores: [
      [2, 0, 9],
      [0, 2, 9],
    ],
  });
  expect(probabilities).toEqual([0.5, 0.5, 0]);
});

test("no threshold scores better on dev than the searched one", () => {
  const property = fc.property(
    fc.integer(),
    fc.integer({ min: 1, max: 40 }),
    fc.integer({ min: -20, max: 20 }),
    (seed, count, offset) => {
      const examples = drawExamples(count, seed).map(({ truth, scores }) => ({ truth, claim: 0, scores: [scores[0]] }));
      const f1 = (calibration: Calibration): number =>
        macroF1(examples.map((example) => ({ ...example, predicted: indexOfLargest(logitsOf(calibration, example)) })));
      const searched = searchThresholds(examples, ALL);
      expect(f1(searched)).toBeGreaterThanOrEqual(
        f1({ stances: ALL, weights: [1], offsets: [0, 0, offset], claimOffsets: {} }),
      );
      expect(total(probabilitiesOf(searched, examples[0]))).toBeCloseTo(1, 9);
    },
  );
  fc.assert(property, { seed: 1 });
});
