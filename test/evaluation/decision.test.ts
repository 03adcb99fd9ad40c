import { expect, test } from "vitest";
import { mean } from "../../src/base/lists.js";
import { seeded } from "../../src/base/random.js";
import { calibrate, verdictOf } from "../../src/evaluation/calibration.js";
import { macroF1 } from "../../src/evaluation/scores.js";

/** Posts whose true label's score stands a little above the noise. */
function posts(count, shares, seed) {
  const random = seeded(seed);
  return Array.from({ length: count }, () => {
    const lot = random();
    const truth = Number(lot > shares[0]) + Number(lot > shares[0] + shares[1]);
    const scores = [0, 1, 2].map((label) => 3 * random() + (label === truth ? 0.3 : 0));
    return { claim: 0, truth, scores: [scores.map((score, label) => score / 3 + Math.log(shares[label]))] };
  });
}

test("where few posts take a stance, those are still found, and the probabilities stay true", () => {
  const shares = [0.12, 0.06, 0.82];
  const calibration = calibrate(posts(1000, shares, "dev"), 1, [0, 1, 2]);
  const test = posts(2000, shares, "test");
  const judge = (boosts) => test.map((post) => ({ ...post, ...verdictOf({ ...calibration, boosts }, post) }));
  expect(macroF1(judge(undefined))).toBeLessThan(0.02);
  expect(macroF1(judge(calibration.boosts))).toBeGreaterThan(0.15);
  expect(mean(judge(calibration.boosts).map(({ probabilities }) => probabilities[2]))).toBeCloseTo(0.82, 1);
});

test.each([
  ["even labels", posts(1000, [0.33, 0.33, 0.34], "even")],
  ["few dev posts", posts(100, [0.12, 0.06, 0.82], "few")],
])("with %s, the likeliest label is given", (_, dev) => {
  expect(calibrate(dev, 1, [0, 1, 2]).boosts).toBeUndefined();
});
