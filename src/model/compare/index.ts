import { join } from "node:path";
import { checkWhole } from "../../base/arguments.js";
import { InputError } from "../../base/errors.js";
import { checkFolderWritable, checkWritable } from "../../base/writable.js";
import { joinPredictions } from "../../evaluation/join.js";
import type { Judged } from "../../evaluation/metrics.js";
import { checkOverlap, duplicateKey } from "../../posts/checks.js";
import { readPredictions } from "../../posts/read.js";
import { parseSettings } from "../../systems/settings.js";
import { filesRead } from "../files-read.js";
import { isFiles, labelledPosts, nameOf, type PostSource, withClaimsRead } from "../input.js";
import { resolveRuntime } from "../runtime.js";
import { checkWorkFolders, type TrainOptions } from "../train.js";
import { parseEntries, type SystemEntry } from "./entries.js";
import { planRuns } from "./plan.js";
import { type Standings, standingsOf } from "./standings.js";
import { warnUnusedInComparison } from "./unused-options.js";
import { finishRuns, type Job, type RunRecord, readRecord, type TestSet } from "./work.js";

const DEFAULT_WORK = "stancegraph-compare";

export interface CompareOptions extends Omit<TrainOptions, "system" | "out" | "encodings"> {
  /** A list, or one string with commas. `table3` stands for the ten LACRscore rows of its paper. */
  systems: string | readonly SystemEntry[];
  /** Labelled posts to score on. Each file of a list is scored on its own. */
  test: PostSource;
  /** How many seeds each system runs with, counting up from `seed`. Default: 1. */
  seeds?: number;
  /** Where runs and encodings are kept and found. Default: `stancegraph-compare`. */
  work?: string;
  keepModels?: boolean;
  /** Told which run starts, and how many were found finished. */
  onRun?(message: string): void;
}

/** The posts of one test set whose claims were in the training or dev posts, or those whose claims were not. */
export interface Part extends Standings {
  test: string;
  claims: "seen" | "unseen";
}

/** The standings on all test posts together, and on each part of them. */
export interface Comparison extends Standings {
  parts: Part[];
  runs: (RunRecord & { system: string })[];
}

/** Every run would repeat the warnings about the data. */
function once(tell?: (message: string) => void): (message: string) => void {
  const told = new Set<string>();
  return (message) => {
    if (!told.has(message)) tell?.(message);
    told.add(message);
  };
}

async function readData(source: PostSource, given: CompareOptions): Promise<Pick<Job, "train" | "dev" | "tests">> {
  const options = await withClaimsRead(given);
  if (options.test === undefined) throw new InputError("Give the posts to score on, as in --test test.csv.");
  const train = await labelledPosts(source, options);
  const dev = options.dev === undefined ? undefined : await labelledPosts(options.dev, options);
  const tests: TestSet[] = [];
  for (const test of isFiles(options.test) ? new Set([options.test].flat()) : [options.test]) {
    const name = nameOf(test);
    const posts = await labelledPosts(test, options);
    const overlap = checkOverlap([...train, ...(dev ?? [])], posts);
    if (overlap) options.onWarning?.(`${name}: ${overlap}`);
    tests.push({ name, posts });
  }
  return { train, dev, tests };
}

async function judge({ tests }: Job, { predictions, settings }: RunRecord): Promise<Judged[][]> {
  return Promise.all(
    predictions.map(async (file, at) =>
      joinPredictions(tests[at].posts, await readPredictions(file), {
        names: { labels: tests[at].name, rows: file },
        task: settings.task,
      }),
    ),
  );
}

function filesCompared(source: PostSource, options: CompareOptions): string[] {
  return [...filesRead(source, options), ...parseEntries(options.systems).flatMap(({ own }) => filesRead([], own))];
}

/** Refuses a file for the results that cannot be written, or that would take the place of something that is read. */
export async function checkResultFile(out: string, source: PostSource, options: CompareOptions): Promise<void> {
  const kept = ["runs", "scratch", "encodings"].map((name) => join(options.work ?? DEFAULT_WORK, name));
  await checkWritable(out, [...filesCompared(source, options), ...kept]);
}

/** Trains and scores systems on the same posts. Runs that the work folder holds are not done again. */
export async function compare(source: PostSource, given: CompareOptions): Promise<Comparison> {
  const options = { ...given, onWarning: once(given?.onWarning) };
  const { seeds = 1, work = DEFAULT_WORK, checkpoints, keepModels, onRun } = options;
  checkWhole("seeds", seeds);
  const entries = parseEntries(options.systems);
  parseSettings(options);
  const inputs = filesCompared(source, options);
  await checkFolderWritable(join(work, "runs"), inputs, "--work");
  await checkWorkFolders(options, inputs);
  const data = await readData(source, options);
  const runtime = await resolveRuntime(options);
  const job = { ...data, work, runtime, checkpoints, keepModels, onRun };
  const planned = await planRuns(entries, options, seeds, job);
  warnUnusedInComparison(entries, options);
  await finishRuns(planned, job);

  const runs: Comparison["runs"] = [];
  for (const run of planned) runs.push({ system: run.name, ...(await readRecord(run, job)) });
  const judged: Judged[][][] = [];
  for (const run of runs) judged.push(await judge(job, run));
  const standingsOn = (pick: (byTest: Judged[][]) => Judged[]): Standings =>
    standingsOf(runs.map(({ system, settings: { seed } }, at) => ({ system, seed, judged: pick(judged[at]) })));

  const seen = new Set([...data.train, ...(data.dev ?? [])].map(({ claim }) => duplicateKey(claim)));
  const parts = data.tests.flatMap(({ name }, at) =>
    (["seen", "unseen"] as const).flatMap((claims) => {
      const pick = (byTest: Judged[][]): Judged[] =>
        byTest[at].filter(({ claim }) => seen.has(duplicateKey(claim)) === (claims === "seen"));
      return pick(judged[0]).length === 0 ? [] : { test: name, claims, ...standingsOn(pick) };
    }),
  );
  return { ...standingsOn((byTest) => byTest.flat()), parts, runs };
}
