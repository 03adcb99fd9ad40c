// Which runs a comparison needs, and what each is known by.

import { InputError } from "../../base/errors.js";
import { fileDigest, hashOf } from "../../base/hash.js";
import { packageFacts } from "../../base/package-path.js";
import { encoderDigest } from "../../encoder/hub/digest.js";
import { CONFIG, readJson } from "../../encoder/hub/files.js";
import { locateEncoder } from "../../encoder/hub/locate.js";
import { checkSystem, NEEDS, type SystemFiles } from "../../systems/needs.js";
import { NLI_ENCODER, nliOutputs } from "../../systems/nli/labels.js";
import type { Settings } from "../../systems/settings.js";
import type { Runtime } from "../../systems/system.js";
import { promisedPrecision } from "../../tensor/backends/index.js";
import { type Choices, type Entry, settingsOf } from "./entries.js";
import { recipeOf } from "./recipe.js";
import type { Job, Run } from "./work.js";

const { version } = packageFacts();

/** Runs that differ only in these can start from one tuned encoder. */
const AFTER_TUNING = { ke: null, dim: null, maxChain: null, chains: null, keepText: null };

/** `nli` trains nothing, so an encoder that was meant for the others to tune is of no use to it. */
async function withNliEncoder(settings: Settings, { name, own }: Entry, runtime: Runtime): Promise<Settings> {
  const { encoder } = settings;
  if (settings.system !== "nli" || encoder === undefined) return settings;
  if (nliOutputs(await readJson(await locateEncoder(encoder, runtime.onProgress), CONFIG))) return settings;
  if (own.encoder) throw new InputError(`${encoder} is not a model for inference. Use one such as ${NLI_ENCODER}.`);
  runtime.onWarning?.(
    `${encoder} is not a model for inference, so ${name} uses ${NLI_ENCODER}. Name another as nli:encoder=NAME.`,
  );
  return { ...settings, encoder: undefined };
}

/** Each entry's runs, one for each seed. */
export async function planRuns(entries: readonly Entry[], shared: Choices, seeds: number, job: Job): Promise<Run[]> {
  const { train, dev, tests, runtime } = job;
  const common = [version, hashOf([train, dev]), runtime.device, promisedPrecision(runtime)];
  const posts = [train, dev ?? [], ...tests.map((test) => test.posts)].flat();
  const digests = new Map<string, string>();
  async function digestOf(encoder: string): Promise<string> {
    const digest = digests.get(encoder) ?? (await encoderDigest(await locateEncoder(encoder, runtime.onProgress)));
    digests.set(encoder, digest);
    return digest;
  }

  async function runsOf(entry: Entry): Promise<Run[]> {
    const first = await withNliEncoder(settingsOf(entry, shared), entry, runtime);
    const names = NEEDS[first.system].files;
    const files: SystemFiles = Object.fromEntries(names.map((name) => [name, entry.own[name] ?? shared[name]]));
    await checkSystem({ ...first, ...files }, posts);
    // A file counts by its content, and not by its name.
    const content = {
      encoder: first.encoder && (await digestOf(first.encoder)),
      recipe: recipeOf({ ...first, encoder: undefined }),
      files: await Promise.all(Object.values(files).flat().map(fileDigest)),
    };
    // Inference draws no random numbers.
    return Array.from({ length: first.system === "nli" ? 1 : seeds }, (_, at) => {
      const settings = { ...first, seed: first.seed + at };
      const keyOf = (blanks?: object): string => {
        const parts = Object.entries({ ...settings, ...content, ...blanks }).filter(([, value]) => value != null);
        return `${settings.system}-${hashOf([common, parts.sort()])}`;
      };
      return { name: entry.name, settings, files, key: keyOf(), family: keyOf(AFTER_TUNING) };
    });
  }

  const runs: Run[] = [];
  for (const entry of entries) {
    const named = (error: unknown): never => {
      throw error instanceof InputError ? new InputError(`${entry.name}: ${error.message}`) : error;
    };
    runs.push(...(await runsOf(entry).catch(named)));
  }
  return runs;
}
