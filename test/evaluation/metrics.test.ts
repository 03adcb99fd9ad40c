import { describe, expect, test } from "vitest";
import { joinPredictions } from "../../src/evaluation/join.js";
import { type Judged, measure } from "../../src/evaluation/metrics.js";
import type { Post, Stance } from "../../src/posts/types.js";

const times = (count: number, claim: string, truth: Stance, predicted: Stance, confidence?: number): Judged[] =>
  Array(count).fill({ claim, truth, predicted, confidence });

const JUDGED = [
  ...times(3, "a", "accept", "accept"),
  ...times(1, "a", "accept", "none"),
  ...times(2, "a", "reject", "accept"),
  ...times(2, "a", "reject", "reject"),
  ...times(1, "b", "accept", "accept"),
  ...times(1, "b", "none", "none"),
];

describe("measure", () => {
  test("gives the scores of a case worked by hand", () => {
    const result = measure(JUDGED);
    expect(result).toMatchObject({
      posts: 10,
      accuracy: 0.7,
      accept: { precision: 4 / 6, recall: 4 / 5, f1: 8 / 11 },
      reject: { precision: 1, recall: 2 / 4, f1: 2 / 3 },
      confusion: { accept: { accept: 4, reject: 0, none: 1 }, reject: { accept: 2, reject: 2, none: 0 } },
      calibrationError: undefined,
    });
    expect(result.macroF1).toBeCloseTo((8 / 11 + 2 / 3) / 2, 12);
    // Claim b has no Reject post, which counts as an F1 of 0.
    expect(result.claimMeanF1).toBeCloseTo((2 / 3 + 1 / 2) / 2, 12);
  });

  test("has intervals as wide as sampling theory says", () => {
    const wrong = [...times(100, "a", "accept", "reject"), ...times(100, "a", "reject", "accept")];
    const { intervals } = measure([
      ...times(400, "a", "accept", "accept"),
      ...times(400, "a", "reject", "reject"),
      ...wrong,
    ]);
    const margin = 1.96 * Math.sqrt((0.8 * 0.2) / 1000);
    expect(intervals.macroF1).toEqual([expect.closeTo(0.8 - margin, 2), expect.closeTo(0.8 + margin, 2)]);
  });

  test("weighs each bin's gap between confidence and accuracy by its posts", () => {
    const sure = [...times(3, "a", "accept", "accept", 1), ...times(3, "a", "reject", "accept", 1)];
    expect(measure([...sure, ...times(4, "a", "none", "none", 0.6)]).calibrationError).toBeCloseTo(
      0.6 * 0.5 + 0.4 * 0.4,
      12,
    );
  });
});

describe("joinPredictions", () => {
  const post = (id: string, claim: string, stance?: Stance): Post => ({ id, claim, stance, text: "" });
  const posts = [post("1", "a"), post("1", "a", "accept"), post("1", "b", "reject"), post("1", "a", "none")];
  const join = (...rows: Post[]): string[] =>
    joinPredictions(posts, rows, { names: { labels: "posts", rows: "rows" }, task: "stance" })
      .map((j) => `${j.truth} ${j.predicted}`)
      .sort();
  const labelled = [post("1", "b", "none"), post("1", "a", "accept"), post("1", "a", "reject")];

  test("matches by id and claim, and repeats in order, with or without the unlabelled posts' rows", () => {
    const expected = ["accept accept", "none reject", "reject none"];
    expect(join(...labelled)).toEqual(expected);
    expect(join(post("1", "a", "none"), ...labelled, post("9", "a", "none"))).toEqual(expected);
  });

  test("refuses to score with a prediction missing", () => {
    expect(() => join(...labelled.slice(1))).toThrow(/post "1" on "b" is not among the predictions in rows/);
    expect(() => join(...labelled.slice(0, 2))).toThrow(/1 row, not 3/);
  });
});
