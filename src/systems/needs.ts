// What each system can be trained for and what it reads, known without loading it.
import { InputError } from "../base/errors.js";
import { packagePath } from "../base/package-path.js";
import { TASKS, type Task } from "../evaluation/tasks.js";
import { openParses, type Parses } from "../language/conllu.js";
import { readLexicon } from "../language/lexicon.js";
import { SYSTEM_NAMES, type SystemName } from "./names.js";
import { parseSettings, type Settings, type SettingsInput } from "./settings.js";
import type { Query, RunOptions } from "./system.js";

interface Needs {
  tasks: readonly Task[];
  /** The options that name its files. A model depends on their content. */
  files: readonly (keyof SystemFiles)[];
}

export interface SystemFiles extends Pick<RunOptions, "parses"> {
  /** The file of emotion words that les-gat trains with. The model keeps a copy. */
  lexicon?: string;
}

export const NEEDS: Record<SystemName, Needs> = {
  lacrscore: { tasks: ["stance"], files: [] },
  nli: { tasks: ["stance"], files: [] },
  classifier: { tasks: TASKS, files: [] },
  "les-gat": { tasks: TASKS, files: ["parses", "lexicon"] },
  "bart-syntax": { tasks: TASKS, files: ["parses"] },
  "dual-view": { tasks: TASKS, files: [] },
  random: { tasks: TASKS, files: [] },
};

const HOW_TO_GIVE: Record<keyof SystemFiles, string> = {
  parses: `every post's dependency parse (--parses FILE.conllu, which ${packagePath("scripts/parse-posts.py")} makes with spaCy)`,
  lexicon: "an emotion lexicon, such as NRC's (--lexicon FILE)",
};

function checkGiven(system: SystemName, options: SystemFiles, wanted = NEEDS[system].files): void {
  const missing = wanted.filter((name) => [options[name] ?? []].flat().length === 0);
  if (missing.length === 0) return;
  const needs = missing.map((name) => HOW_TO_GIVE[name]).join(" and ");
  throw new InputError(`${system} needs ${needs}.`);
}

/** The settings, if the system can be trained for their task and its files are named. It reads nothing. */
export function suitedSettings(options: SettingsInput & SystemFiles): Settings {
  const settings = parseSettings(options);
  const { system, task } = settings;
  if (!NEEDS[system].tasks.includes(task)) {
    const able = SYSTEM_NAMES.filter((name) => NEEDS[name].tasks.includes(task));
    throw new InputError(`${system} gives only stances. For --task ${task}, choose a system from ${able.join(", ")}.`);
  }
  checkGiven(system, options);
  return settings;
}

/** Absent for a system that reads none. */
export async function parsesFor(system: SystemName, options: RunOptions): Promise<Parses | undefined> {
  if (!NEEDS[system].files.includes("parses")) return undefined;
  checkGiven(system, options, ["parses"]);
  return openParses(options.parses ?? [], options);
}

/** Refuses what training or scoring `posts` would: `suitedSettings`, a file that cannot be read, a missing parse. */
export async function checkSystem(options: SettingsInput & SystemFiles, posts: Iterable<Query> = []): Promise<void> {
  const { system } = suitedSettings(options);
  if (NEEDS[system].files.includes("lexicon")) await readLexicon(options.lexicon as string);
  const parses = await parsesFor(system, { parses: options.parses });
  try {
    for (const post of posts) parses?.check(post);
  } finally {
    await parses?.close();
  }
}
