import { extname } from "node:path";
import type { Command } from "commander";
import { InputError } from "../base/errors.js";
import type { CompareOptions, Comparison } from "../model/compare/index.js";
import { SYSTEM_NAMES } from "../systems/names.js";
import { positiveInteger } from "./engine-options.js";
import { addInputOptions, claimOption, claimsOption } from "./input-options.js";
import { note } from "./progress.js";
import { addRunOptions, repeatable, withReporting } from "./tasks.js";
import { addTrainingOptions } from "./train.js";

type Options = CompareOptions & { test: string[]; dev?: string; out?: string[]; json?: boolean };

async function tables(comparison: Comparison, style: "TEXT" | "MARKDOWN"): Promise<string> {
  const text = await import("./comparison-text.js");
  return text.formatComparison(comparison, text[style]);
}

const WRITERS: Record<string, (comparison: Comparison) => Promise<string>> = {
  ".txt": (comparison) => tables(comparison, "TEXT"),
  ".md": (comparison) => tables(comparison, "MARKDOWN"),
  ".json": async (comparison) => `${JSON.stringify(comparison, null, 2)}\n`,
  ".svg": async (comparison) => (await import("../report/comparison-chart.js")).comparisonChart(comparison),
};

function writerOf(out: string): (typeof WRITERS)[string] {
  const writer = WRITERS[extname(out).toLowerCase()];
  if (writer) return writer;
  throw new InputError(`${out}: the name decides the format, so end it in ${Object.keys(WRITERS).join(", ")}.`);
}

async function run(files: string[], { out = [], json, ...options }: Options): Promise<void> {
  const { checkResultFile, compare } = await import("../model/compare/index.js");
  const { writeAtomically } = await import("../base/atomic.js");
  const writers = out.map(writerOf);
  for (const file of out) await checkResultFile(file, files, options);
  const comparison = await withReporting((reporting) => compare(files, { ...options, ...reporting, onRun: note }));
  process.stdout.write(await WRITERS[json ? ".json" : ".txt"](comparison));
  for (const [at, file] of out.entries()) await writeAtomically(file, await writers[at](comparison));
}

const SYSTEMS = `
Systems: ${SYSTEM_NAMES.join(", ")}, and table3 for LACRscore's ten rows.
Each can have options of train for itself: --systems random,lacrscore:ke=transe:max-chain=1`;

export function addCompareCommand(program: Command): void {
  const command = program
    .command("compare")
    .description("train and score several systems on the same posts")
    .argument("<file...>", "labelled posts to train on")
    .requiredOption("--test <file>", "labelled posts to score on (repeatable)", repeatable)
    .requiredOption("--systems <list>", "the systems, with commas between")
    .option("--dev <file>", "labelled posts to choose settings and calibrate on (default: 15% held out)")
    .addOption(claimsOption())
    .addOption(claimOption())
    .option("--seeds <n>", "how many seeds to run, counting up from --seed (default: 1)", positiveInteger)
    .option("--json", "print JSON")
    .option("--out <file>", "also write .txt, .md, .json, or the chart as .svg (repeatable)", repeatable)
    .option("--work <folder>", "where runs are kept and found (default: stancegraph-compare)")
    .option("--keep-models", "keep each run's model in the work folder")
    .option("--checkpoints <folder>", "keep tuned encoders here (default: only while runs need them)")
    .addHelpText("after", SYSTEMS);
  addInputOptions(addTrainingOptions(addRunOptions(command))).action(run);
}
