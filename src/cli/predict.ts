import { type Command, Option } from "commander";
import type { PredictOptions } from "../systems/predict.js";
import type { RunOptions } from "../systems/system.js";
import { positiveInteger } from "./engine-options.js";
import { addInputOptions, outOption } from "./input-options.js";
import { addRunOptions, repeatable, withReporting } from "./tasks.js";

interface Options extends PredictOptions, RunOptions {
  model?: string;
  encoder?: string;
  out?: string;
}

async function run(files: string[], options: Options): Promise<void> {
  const { loadModel, loadNliModel } = await import("../systems/model.js");
  await withReporting(async (reporting) => {
    const all = { ...options, ...reporting };
    if (!options.model)
      reporting.onWarning("With no --model, stances come from inference alone. A trained model is far more accurate.");
    const model = await (options.model ? loadModel(options.model, all) : loadNliModel(all));
    await model.predictToFile(files, options.out ?? "-", all).finally(model.close);
  });
}

export function addPredictCommand(program: Command): void {
  const command = program
    .command("predict")
    .description("label posts: a row for each post and claim, in input order")
    .argument("<file...>", "posts, or - for standard input")
    .option("--model <folder>", "a trained model (default: natural language inference, with no training)")
    .option("--claim <text>", "score every post against this claim (repeatable)", repeatable)
    .option("--claims <file>", "the claims, for posts that name none or name theirs by id (default: the model's)")
    .option("--evidence <k>", "add the k known posts that each post agrees with most", positiveInteger)
    .option("--emotion [classifier]", "add each post's emotion (default: by inference, with no training)")
    .addOption(outOption())
    .addOption(new Option("--encoder <name|folder>", "another inference model").conflicts("model"));
  addInputOptions(addRunOptions(command)).action(run);
}
