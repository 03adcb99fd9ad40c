// A trial takes seconds, so the cache folder remembers it for each adapter and driver.
import { readdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { cpus, release } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { writeAtomically } from "../../../base/atomic.js";
import { cacheFolder } from "../../../base/cache-folder.js";
import { hashOf } from "../../../base/hash.js";
import { packageFacts, packagePath } from "../../../base/package-path.js";
import type { OnProgress } from "../../../base/progress.js";
import type { Adapter } from "../../../device/webgpu/protocol.js";
import { backendStatus, type CpuOptions } from "../cpu.js";
import { type GpuApart, withGpuApart } from "./apart.js";
import type { Survey } from "./survey.js";
import { runTrial } from "./trial.js";

type Trial = Awaited<ReturnType<typeof runTrial>>;

/** Named for all that decides the outcome. An adapter's description holds its driver's version, or on a Mac the system does. */
function fileFor({ description }: Adapter): string {
  const folder = packagePath("shaders/tensor");
  const shaders = readdirSync(folder).map((file) => readFileSync(join(folder, file), "utf8"));
  const key = [description, release(), cpus()[0]?.model, backendStatus(), packageFacts().version, shaders];
  return join(cacheFolder(), "gpu", `${hashOf(key)}.json`);
}

/** A damaged file counts as none. */
async function recall(file: string): Promise<Trial | undefined> {
  const saved = await readFile(file, "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  return saved?.trial && saved.digest === hashOf(saved.trial) ? saved.trial : undefined;
}

async function tryAndRemember(apart: GpuApart, file: string, options: SurveyOptions, run: typeof runTrial) {
  const paths = await apart.paths();
  const progress = { task: `Trying ${apart.adapter.description}, once`, unit: "paths", total: paths.length };
  let done = 0;
  const attempt: GpuApart["attempt"] = (...args) => {
    options.onProgress?.({ ...progress, done: done++ });
    return apart.attempt(...args);
  };
  const trial = await run({ ...apart, attempt }, paths, options);
  options.onProgress?.({ ...progress, done });
  const saved = { adapter: apart.adapter.description, trial, digest: hashOf(trial) };
  // A cache that cannot be written costs only time.
  await writeAtomically(file, `${JSON.stringify(saved, null, 2)}\n`).catch(() => {});
  return trial;
}

export type SurveyOptions = CpuOptions & { onProgress?: OnProgress };

/** Two trials at once would spoil each other's times, and the second can read what the first has found. */
const inTurn = pLimit(1);

/** Finds the adapter, and tries it unless it has been. It throws a `GpuError` where there is none. */
export function survey(options: SurveyOptions, run = runTrial): Promise<Survey> {
  return inTurn(withGpuApart<Survey>, async (apart) => {
    const { adapter } = apart;
    if (adapter.software) return { adapter, outcomes: (await apart.paths()).map((path) => ({ path })), cpuRates: {} };
    const file = fileFor(adapter);
    return { adapter, file, ...((await recall(file)) ?? (await tryAndRemember(apart, file, options, run))) };
  });
}
