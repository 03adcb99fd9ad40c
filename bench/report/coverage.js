// How often corrected intervals hold the true share, and how wide they are beside the labelled sample's own.
// Usage: node bench/report/coverage.js PREDICTIONS..., each made by predict from a labelled file.
import { basename } from "node:path";
import { groupBy, mean } from "../../dist/base/lists.js";
import { randomIndex, seeded } from "../../dist/base/random.js";
import { readPredictions } from "../../dist/posts/index.js";
import { STANCES } from "../../dist/posts/types.js";
import { verdictOf } from "../../dist/report/counts.js";
import { correctedShare, sampleShare, wilson } from "../../dist/report/shares.js";

const RESAMPLES = 1000;
/** Samples are drawn with replacement, as from this many such posts. That is harder than from the file alone. */
const POPULATION = 1_000_000;
const SIZES = [10, 30, 100, 300];

const holds = ({ low, high }, share) => Number(low <= share && share <= high);
const width = ({ low, high }) => high - low;

/** One stance's share among `posts`, estimated from many samples of them. */
function trial(posts, stance, size, random) {
  const checked = posts.map((post) => ({
    truth: Number(post.truth === stance),
    predicted: post.probabilities[stance],
  }));
  const [share, predictedMean] = ["truth", "predicted"].map((name) => mean(checked.map((post) => post[name])));
  const draws = Array.from({ length: RESAMPLES }, () => {
    const sample = Array.from({ length: size }, () => checked[randomIndex(checked.length, random)]);
    const own = sampleShare(mean(sample.map(({ truth }) => truth)), size);
    return { own, corrected: correctedShare(sample, predictedMean, POPULATION) };
  });
  const counted = wilson(mean(posts.map(({ predicted }) => Number(predicted === stance))), posts.length);
  return {
    covered: mean(draws.map(({ corrected }) => holds(corrected, share))),
    ownCovered: mean(draws.map(({ own }) => holds(own, share))),
    ratio: mean(draws.map(({ corrected }) => width(corrected))) / mean(draws.map(({ own }) => width(own))),
    widest: Math.max(...draws.map(({ corrected, own }) => width(corrected) / width(own))),
    uncorrected: holds(counted, share),
  };
}

for (const file of process.argv.slice(2)) {
  const posts = (await readPredictions(file))
    .map((row) => ({ ...verdictOf(row), claim: row.claim, truth: STANCES.indexOf(row.columns?.input_stance) }))
    .filter(({ truth }) => truth >= 0);
  const groups = [posts, ...groupBy(posts, ({ claim }) => claim).values()];
  const table = {};
  for (const size of SIZES) {
    const random = seeded(1, size);
    const trials = groups.flatMap((group) => STANCES.map((_, stance) => trial(group, stance, size, random)));
    const of = (name) => trials.map((result) => result[name]);
    const figures = {
      shares: trials.length,
      "mean coverage": mean(of("covered")),
      "least coverage": Math.min(...of("covered")),
      "least, sample alone": Math.min(...of("ownCovered")),
      "width / sample's": mean(of("ratio")),
      widest: Math.max(...of("widest")),
      "uncorrected coverage": mean(of("uncorrected")),
    };
    table[size] = Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Number(value.toFixed(3))]));
  }
  console.log(`${basename(file)}: ${posts.length} labelled posts; a row for each size of sample`);
  console.table(table);
}
