// From each run's verdicts on some posts to each system's scores, and the tests between them.
import { groupBy, mean, total } from "../../base/lists.js";
import { seeded, shuffled } from "../../base/random.js";
import { type Evaluation, type Judged, measure, outcomeOf } from "../../evaluation/metrics.js";
import { macroF1 } from "../../evaluation/scores.js";
import { holm, type SignedRankTest, wilcoxon } from "../../evaluation/significance.js";
import type { Task } from "../../evaluation/tasks.js";

const MOST_SLICES = 20;
const FEWEST_IN_SLICE = 10;
const HEADLINES = ["macroF1", "claimMeanF1"] as const;

type Headlines = Record<(typeof HEADLINES)[number], number>;

/** What `evaluate` gives, each number being the mean over the seeds. */
export interface SystemScores extends Evaluation<Task> {
  system: string;
  seeds: (Headlines & { seed: number })[];
  /** The sample standard deviation over the seeds. Absent for one seed. */
  deviations?: Headlines;
  /** The macro F1 of each slice of the posts. These are what the test pairs. */
  slices: number[];
}

export interface Pair extends SignedRankTest {
  systems: [string, string];
  /** Corrected by Holm's method for the number of pairs. */
  holm: number;
}

export interface Standings {
  posts: number;
  systems: SystemScores[];
  /** Wilcoxon's signed-rank test for every two systems. */
  pairs: Pair[];
}

/** One run's verdicts. All runs have the same posts in the same order. */
export interface Verdicts {
  system: string;
  seed: number;
  judged: Judged[];
}

/** The mean of like structures, number by number. */
function meanOf<T>(values: T[]): T {
  const [first] = values;
  if (typeof first === "number") return mean(values as number[]) as T;
  if (typeof first !== "object" || first === null) return first;
  const entries = Object.keys(first).map((key) => [key, meanOf(values.map((value) => value[key as keyof T]))]);
  return (Array.isArray(first) ? entries.map(([, value]) => value) : Object.fromEntries(entries)) as T;
}

function deviation(values: number[]): number {
  return Math.sqrt(total(values.map((value) => (value - mean(values)) ** 2)) / (values.length - 1));
}

/** Deals the posts' places into slices, each with a like share of every claim and label. */
function deal(judged: readonly Judged[]): number[][] {
  const count = Math.max(1, Math.min(MOST_SLICES, Math.floor(judged.length / FEWEST_IN_SLICE)));
  const labelOf = (at: number): string => `${judged[at].truth} ${judged[at].claim}`;
  const strata = groupBy(shuffled([...judged.keys()], seeded("slices")), labelOf);
  const order = [...strata.keys()].sort().flatMap((label) => strata.get(label) as number[]);
  return Array.from({ length: count }, (_, slice) => order.filter((_, at) => at % count === slice));
}

function scoresOf(system: string, runs: readonly Verdicts[], slices: number[][]): SystemScores {
  const evaluations = runs.map(({ judged }) => measure<Task>(judged));
  const headlines = (value: (name: keyof Headlines) => number) =>
    Object.fromEntries(HEADLINES.map((name) => [name, value(name)])) as Headlines;
  const ofSlice = (judged: Judged[], places: number[]): number => macroF1(places.map((at) => outcomeOf(judged[at])));
  return {
    system,
    ...meanOf(evaluations),
    seeds: runs.map(({ seed }, at) => ({ seed, ...headlines((name) => evaluations[at][name]) })),
    ...(runs.length > 1 && { deviations: headlines((name) => deviation(evaluations.map((one) => one[name]))) }),
    slices: slices.map((places) => mean(runs.map(({ judged }) => ofSlice(judged, places)))),
  };
}

function pairsOf(systems: readonly SystemScores[]): Pair[] {
  // Without rounding, the last bit would break ties and make zeros count.
  const gap = (a: number, b: number): number => Number((a - b).toFixed(12));
  const tests = systems.flatMap((one, at) =>
    systems.slice(at + 1).map((other) => ({
      systems: [one.system, other.system] as Pair["systems"],
      ...wilcoxon(one.slices.map((score, slice) => gap(score, other.slices[slice]))),
    })),
  );
  const corrected = holm(tests.map(({ p }) => p));
  return tests.map((test, at) => ({ ...test, holm: corrected[at] }));
}

export function standingsOf(runs: readonly Verdicts[]): Standings {
  const slices = deal(runs[0].judged);
  const systems = Array.from(
    groupBy(runs, ({ system }) => system),
    ([system, own]) => scoresOf(system, own, slices),
  );
  return { posts: runs[0].judged.length, systems, pairs: pairsOf(systems) };
}
