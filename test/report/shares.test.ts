import fc from "fast-check";
import { expect, test } from "vitest";
import { mean } from "../../src/base/lists.js";
import { seeded } from "../../src/base/random.js";
import { type Checked, correctedShare, sampleShare, wilson } from "../../src/report/shares.js";

const width = ({ low, high }: { low: number; high: number }): number => high - low;
const meanOf = (posts: readonly Checked[], name: keyof Checked): number => mean(posts.map((post) => post[name]));

// From SciPy's binomtest(count, posts).proportion_ci, by the methods "wilson" and "wilsoncc".
test.each([
  { interval: wilson, count: 0, posts: 3, low: 0.0, high: 0.561497032 },
  { interval: wilson, count: 431, posts: 666, low: 0.610105785, high: 0.682500767 },
  { interval: wilson, count: 9, posts: 9, low: 0.700854952, high: 1.0 },
  { interval: sampleShare, count: 3, posts: 12, low: 0.066935697, high: 0.571643909 },
  { interval: sampleShare, count: 0, posts: 10, low: 0.0, high: 0.344537218 },
  { interval: sampleShare, count: 20, posts: 50, low: 0.276083897, high: 0.538185623 },
])("the interval of $count in $posts is SciPy's", ({ interval, count, posts, low, high }) => {
  const found = interval(count / posts, posts);
  expect([found.low, found.high]).toEqual([expect.closeTo(low, 8), expect.closeTo(high, 8)]);
});

test("the estimate is that of PPI++, written as its paper writes it", () => {
  const random = seeded(1);
  const posts = Array.from({ length: 2000 }, () => random()).map((chance) => ({
    truth: Number(random() < 0.2 + 0.6 * chance),
    predicted: chance,
  }));
  const [labelled, others] = [posts.slice(0, 200), posts.slice(200)];
  const [y, f] = [meanOf(labelled, "truth"), meanOf(labelled, "predicted")];
  const covariance = mean(labelled.map(({ truth, predicted }) => (truth - y) * (predicted - f)));
  const lambda = covariance / ((1 + 200 / 1800) * mean(labelled.map(({ predicted }) => (predicted - f) ** 2)));
  const { share } = correctedShare(labelled, meanOf(posts, "predicted"), 2000);
  expect(share).toBeCloseTo(y + lambda * (meanOf(others, "predicted") - f), 12);
  expect(share).not.toBeCloseTo(y, 4);
});

test.each([
  { share: 0.3, found: 0.8, wrongly: 0.15, size: 200, narrower: 0.85 },
  { share: 0.05, found: 0.6, wrongly: 0.05, size: 100, narrower: 1 },
  { share: 0.5, found: 0.98, wrongly: 0.02, size: 60, narrower: 0.6 },
  { share: 0.4, found: 0.2, wrongly: 0.8, size: 100, narrower: 1 },
  { share: 0.2, found: 0.8, wrongly: 0.1, size: 12, narrower: 1 },
])("intervals cover the true share 93% of the time: %j", ({ share, found, wrongly, size, narrower }) => {
  const random = seeded(share, size);
  const post = (): Checked => {
    const truth = random() < share;
    return { truth: Number(truth), predicted: Number(random() < (truth ? found : wrongly)) };
  };
  const trials = Array.from({ length: 2000 }, () => {
    const sample = Array.from({ length: size }, post);
    const corrected = correctedShare(sample, share * found + (1 - share) * wrongly, 1e6);
    const ratio = width(corrected) / width(sampleShare(meanOf(sample, "truth"), size));
    return { covered: Number(corrected.low <= share && share <= corrected.high), ratio };
  });
  expect(mean(trials.map(({ covered }) => covered))).toBeGreaterThanOrEqual(0.93);
  expect(mean(trials.map(({ ratio }) => ratio))).toBeLessThanOrEqual(narrower);
});

test("any sample gives an interval around its estimate, within 0 and 1, no wider than its own", () => {
  const chance = fc.double({ min: 0, max: 1, noNaN: true });
  const posts = fc.array(fc.record({ truth: fc.nat(1), predicted: chance }), {
    minLength: 1,
    maxLength: 80,
    size: "max",
  });
  fc.assert(
    fc.property(posts, chance, (sample, predictedMean) => {
      const { share, low, high } = correctedShare(sample, predictedMean, 1000);
      expect([0, low, share, high, 1]).toEqual([0, low, share, high, 1].sort((a, b) => a - b));
      expect(high - low).toBeLessThanOrEqual(width(sampleShare(meanOf(sample, "truth"), sample.length)));
    }),
    { seed: 1, numRuns: 300 },
  );
});
