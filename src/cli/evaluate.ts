import { type Command, Option } from "commander";
import { TASKS } from "../evaluation/tasks.js";
import type { EvaluateOptions } from "../model/evaluate.js";
import { formatEvaluation } from "./evaluation-text.js";
import { addInputOptions, claimOption, claimsOption } from "./input-options.js";
import { addRunOptions, withReporting } from "./tasks.js";

async function run(files: string[], options: EvaluateOptions & { json?: boolean }): Promise<void> {
  const { evaluate } = await import("../model/evaluate.js");
  const evaluation = await withReporting((reporting) => evaluate(files, { ...options, ...reporting }));
  console.log(options.json ? JSON.stringify(evaluation, null, 2) : formatEvaluation(evaluation));
}

export function addEvaluateCommand(program: Command): void {
  const command = program
    .command("evaluate")
    .description("score a model, or its predictions, against labelled posts")
    .argument("<file...>", "labelled posts, or - for standard input")
    .option("--model <folder>", "the model to score")
    .option("--predictions <file>", "rows that predict wrote, joined by claim and id, or else text")
    .addOption(new Option("--task <name>", "what to score (default: what was predicted)").choices(TASKS))
    .addOption(claimsOption())
    .addOption(claimOption())
    .option("--json", "print JSON");
  addInputOptions(addRunOptions(command)).action(run);
}
