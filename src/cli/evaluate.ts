import type { Command } from "commander";
import type { EvaluateOptions } from "../systems/evaluate.js";
import { formatEvaluation } from "./evaluation-text.js";
import { addInputOptions } from "./input-options.js";
import { addRunOptions, withReporting } from "./tasks.js";

async function run(files: string[], options: EvaluateOptions & { json?: boolean }): Promise<void> {
  const { evaluate } = await import("../systems/evaluate.js");
  const evaluation = await withReporting((reporting) => evaluate(files, { ...options, ...reporting }));
  console.log(options.json ? JSON.stringify(evaluation, null, 2) : formatEvaluation(evaluation));
}

export function addEvaluateCommand(program: Command): void {
  const command = program
    .command("evaluate")
    .description("score a model, or its predictions, against labelled posts")
    .argument("<file...>", "labelled posts, or - for standard input")
    .option("--model <folder>", "the model to score")
    .option("--predictions <file>", "rows that predict wrote, joined by id and claim")
    .option("--claims <file>", "the claims, for posts that name theirs by id")
    .option("--claim <text>", "the claim, for posts that name none")
    .option("--json", "print JSON");
  addInputOptions(addRunOptions(command)).action(run);
}
