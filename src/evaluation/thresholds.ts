import { groupBy } from "../base/lists.js";
import { type Calibration, calibrate, type Example, logitsOf } from "./calibration.js";
import { ACCEPT, confusionOf, macroScores, NONE, REJECT } from "./scores.js";

/** The offset to No Stance's score that gives the best F1, found in one sweep up the posts' margins. */
function bestOffset(plain: Calibration, examples: readonly Example[]): number {
  const posts = examples
    .map((example) => {
      const [accept, reject, none] = logitsOf(plain, example);
      const predicted = accept >= reject ? ACCEPT : REJECT;
      return { truth: example.truth, predicted, margin: Math.max(accept, reject) - none };
    })
    .sort((a, b) => a.margin - b.margin);
  const confusion = confusionOf(posts);
  let best = { f1: macroScores(confusion).f1, offset: posts[0].margin - 1 };
  for (const [at, { truth, predicted, margin }] of posts.entries()) {
    confusion[truth][predicted]--;
    confusion[truth][NONE]++;
    const next = posts[at + 1]?.margin ?? margin + 2;
    const { f1 } = macroScores(confusion);
    if (next > margin && f1 > best.f1) best = { f1, offset: (margin + next) / 2 };
  }
  return best.offset;
}

/** The paper's way for one view: each claim's threshold T(m) maximises F1 on dev. A temperature is fitted after. */
export function searchThresholds(examples: readonly Example[], stances: number[]): Calibration {
  const searched: Calibration = { stances, weights: [1], offsets: [0, 0, 0], claimOffsets: {} };
  if (stances.includes(NONE) && examples.length > 0) {
    searched.offsets[NONE] = bestOffset(searched, examples);
    for (const [claim, members] of groupBy(examples, (example) => example.claim)) {
      searched.claimOffsets[claim] = [0, 0, bestOffset(searched, members)];
    }
  }
  const unmasked = { ...searched, stances: [ACCEPT, REJECT, NONE] };
  const shifted = examples.map((example) => ({ ...example, scores: [logitsOf(unmasked, example)] }));
  const { weights } = calibrate(shifted, 1, stances, { weightsOnly: true });
  const scaled = (offsets: number[]): number[] => offsets.map((offset) => offset * weights[0]);
  const claimOffsets = Object.entries(searched.claimOffsets).map(([claim, offsets]) => [claim, scaled(offsets)]);
  return { stances, weights, offsets: scaled(searched.offsets), claimOffsets: Object.fromEntries(claimOffsets) };
}
