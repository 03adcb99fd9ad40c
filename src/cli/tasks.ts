import { type Command, Option } from "commander";
import type { OnProgress } from "../base/progress.js";
import { DEVICES, PRECISIONS } from "../systems/names.js";
import { addEngineOptions } from "./engine-options.js";
import { type Progress, startProgress, warn } from "./progress.js";

export function deviceOption(): Option {
  return new Option("--device <name>", "where encoders run").choices(DEVICES).default("auto");
}

export function precisionOption(): Option {
  return new Option("--precision <name>", "of encoders (default: int8 on the CPU, the fastest on a GPU)").choices(
    PRECISIONS,
  );
}

/** Adds the options that say where a model runs, and what it reads beside the posts. */
export function addRunOptions(command: Command): Command {
  return addEngineOptions(command)
    .addOption(deviceOption())
    .addOption(precisionOption())
    .option("--parses <file>", "the posts' CoNLL-U parses, for les-gat and bart-syntax (repeatable)", repeatable);
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export interface Reporting {
  onProgress: OnProgress;
  onWarning(message: string): void;
}

/** Runs `work` with its warnings and its tasks' progress going to standard error. */
export async function withReporting<T>(work: (reporting: Reporting) => Promise<T>): Promise<T> {
  let current: { task: string; progress: Progress } | undefined;
  const finish = (): void => {
    current?.progress.finish();
    current = undefined;
  };
  const onProgress: OnProgress = ({ task, unit, done, total, detail }) => {
    if (current?.task !== task) {
      finish();
      current = { task, progress: startProgress(task, unit, done) };
    }
    current.progress.update(done, total, detail);
    if (done === total) finish();
  };
  const result = await work({ onProgress, onWarning: warn });
  finish();
  return result;
}
