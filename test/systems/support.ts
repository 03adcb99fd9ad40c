import { expect } from "vitest";
import type { Prediction } from "../../src/index.js";
import { largestGap } from "../encoder/support.js";

export function expectSameVerdicts(found: Prediction[], expected: Prediction[]): void {
  const numbers = (rows: Prediction[]): number[] => rows.flatMap(({ probabilities }) => Object.values(probabilities));
  expect(found.map(({ stance }) => stance)).toEqual(expected.map(({ stance }) => stance));
  expect(largestGap(numbers(found), numbers(expected))).toBeLessThan(1e-4);
}
