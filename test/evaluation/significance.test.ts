import { expect, test } from "vitest";
import { holm, wilcoxon } from "../../src/evaluation/significance.js";

const tied = (count: number, modulus: number, shift: number) =>
  Array.from({ length: count }, (_, at) => ((at * at * 7 + at * 3) % modulus) - shift);
const untied = (count: number) => Array.from({ length: count }, (_, at) => (at + 1) * (at % 3 === 0 ? -1 : 1));

// From scipy.stats.wilcoxon in SciPy 1.18.1, with its defaults unless the name says otherwise.
const SCIPY: [string, number[], number, number][] = [
  ["one difference", [5], 0, 1],
  ["a balance", [1, -1], 1.5, 1],
  ["all of one sign", [1, 2, 3, 4, 5, 6], 0, 0.03125],
  ["exact", [3, -1, 4, -15, 9, 26, 5, 35, 8, -2], 11, 0.10546875],
  ["exact, with ties", [2, 2, -2, 1, 1, 3, -1, 4, 4, 5], 7, 0.041015625],
  ["exact, with zeros", [0, 1.5, 0, -0.5, 2, 2, 0, 3, -2, 4], 5, 0.15625],
  ["ties, by PermutationMethod(n_resamples=inf)", tied(16, 11, 3), 31.5, 0.35107421875],
  ["the last exact size", untied(50), 425, 0.03996834652842374],
  ["the first normal size", untied(51), 425, 0.02568873999366418],
  ["normal, near the middle", tied(80, 13, 6), 1604, 0.9384421446631888],
  ["normal, with ties and zeros", tied(300, 19, 7), 19427, 0.03573466709865527],
  ["normal, far out", tied(400, 29, 5), 8051, 8.412037064067288e-38],
];

test.each(SCIPY)("Wilcoxon's test gives what SciPy gives: %s", (_, differences, statistic, p) => {
  for (const sign of [1, -1]) {
    const found = wilcoxon(differences.map((difference) => sign * difference));
    expect(found.statistic).toBe(statistic);
    expect(found.p / p).toBeCloseTo(1, 10);
  }
});

test("no difference at all is no evidence", () => {
  expect(wilcoxon([0, 0, 0])).toEqual({ statistic: 0, p: 1 });
});

test("Holm's correction keeps the order of the p-values, and stops at 1", () => {
  expect(holm([0.25, 0.0625, 0.75, 0.078125, 0.625])).toEqual([0.75, 0.3125, 1, 0.3125, 1]);
});
