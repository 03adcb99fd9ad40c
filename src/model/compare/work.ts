// The work folder: `runs` holds what is finished, `scratch` what is under way, and `encodings` what all can use.
import { existsSync } from "node:fs";
import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomically } from "../../base/atomic.js";
import { hashOf } from "../../base/hash.js";
import { groupBy } from "../../base/lists.js";
import { withLock } from "../../base/lock.js";
import { fetchEncoders } from "../../encoder/hub/locate.js";
import { writeRows } from "../../posts/output/write.js";
import type { SystemFiles } from "../../systems/needs.js";
import type { Settings } from "../../systems/settings.js";
import type { LabelledPost, Runtime } from "../../systems/system.js";
import type { ModelInfo } from "../manifest.js";
import { openModel } from "../model.js";
import { trainWith } from "../train.js";
import { recipeOf } from "./recipe.js";

export interface Run {
  /** Of its entry. */
  name: string;
  settings: Settings;
  files: SystemFiles;
  /** The same only for the same model. */
  key: string;
  /** The same for runs that share their checkpoints. */
  family: string;
}

export interface TestSet {
  name: string;
  posts: LabelledPost[];
}

export interface Job {
  work: string;
  train: LabelledPost[];
  dev?: LabelledPost[];
  tests: TestSet[];
  runtime: Runtime;
  checkpoints?: string;
  keepModels?: boolean;
  onRun?(message: string): void;
}

export interface RunRecord extends ModelInfo {
  /** Its predictions' file for each test set. */
  predictions: string[];
  /** Its model's folder, if that was kept. */
  model?: string;
}

const questionsOf = ({ posts }: TestSet) => posts.map(({ id, claim, text }) => ({ id, claim, text }));

function pathsOf({ key }: Run, { work, tests }: Job): { info: string; model: string; predictions: string[] } {
  const inRun = (name: string): string => join(work, "runs", key, name);
  const predictions = tests.map((test) => inRun(`predictions-${hashOf(questionsOf(test))}.jsonl`));
  return { info: inRun("run.json"), model: inRun("model"), predictions };
}

function isFinished(run: Run, job: Job): boolean {
  const { info, model, predictions } = pathsOf(run, job);
  return [info, ...predictions, ...(job.keepModels ? [model] : [])].every(existsSync);
}

async function finish(run: Run, scratch: string, job: Job): Promise<void> {
  const { work, dev, tests, keepModels, checkpoints = join(scratch, "checkpoints") } = job;
  const paths = pathsOf(run, job);
  const out = keepModels || existsSync(paths.model) ? paths.model : join(scratch, run.key);
  const runtime = { ...job.runtime, ...run.files, encodings: join(work, "encodings") };
  // A model's folder is there whole or not at all.
  const model = existsSync(out)
    ? await openModel(out, runtime)
    : await trainWith(run.settings, job.train, {
        ...runtime,
        task: run.settings.task,
        encoder: run.settings.encoder,
        dev,
        out,
        checkpoints,
      });
  try {
    await writeAtomically(paths.info, `${JSON.stringify(model.info, null, 2)}\n`);
    for (const [at, file] of paths.predictions.entries()) {
      // The tables set new claims apart, so there is no need to warn of them.
      if (!existsSync(file)) await writeRows(file, model.stream(questionsOf(tests[at]), { onWarning: undefined }));
    }
  } finally {
    await model.close();
  }
  await rm(join(scratch, run.key), { recursive: true, force: true });
}

/** Does the runs that the work folder lacks. A family's checkpoints go when its last run is done. */
export async function finishRuns(runs: readonly Run[], job: Job): Promise<void> {
  const { work, onRun } = job;
  const wanted = runs.filter((run) => !isFinished(run, job));
  if (wanted.length < runs.length) onRun?.(`${work} has ${runs.length - wanted.length} of the ${runs.length} runs.`);
  for (const { settings } of wanted) await fetchEncoders(recipeOf(settings), job.runtime.onProgress);
  let started = 0;
  for (const [family, members] of groupBy(wanted, (run) => run.family)) {
    const scratch = join(work, "scratch", family);
    const onWait = (ticket: string): void =>
      job.runtime.onWarning?.(
        `Waiting for another compare that is on ${members[0].name}. If none is, remove ${ticket}.`,
      );
    await mkdir(work, { recursive: true });
    await withLock({ folder: work, name: family, onWait }, async () => {
      for (const run of members) {
        onRun?.(`Run ${++started} of ${wanted.length}: ${run.name}, seed ${run.settings.seed}`);
        if (!isFinished(run, job)) await finish(run, scratch, job);
      }
      await rm(scratch, { recursive: true, force: true });
    });
  }
}

export async function readRecord(run: Run, job: Job): Promise<RunRecord> {
  const { info, model, predictions } = pathsOf(run, job);
  return { ...JSON.parse(await readFile(info, "utf8")), predictions, ...(existsSync(model) && { model }) };
}
