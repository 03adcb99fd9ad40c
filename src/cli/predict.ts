import { type Command, Option } from "commander";
import { InputError } from "../base/errors.js";
import { pickOptions } from "../base/unused-options.js";
import { PREDICT_OPTIONS } from "../model/option-names.js";
import { type ClusterOptions, predictOnCluster } from "../service/index.js";
import { positiveInteger } from "./engine-options.js";
import { addInputOptions, outOption } from "./input-options.js";
import { addRunOptions, repeatable, withReporting } from "./tasks.js";
import { redisPassword } from "./worker.js";

async function run(files: string[], { out = "-", ...options }: Partial<ClusterOptions> & { out?: string }) {
  const { redis } = options;
  if (redis === undefined && (options.shared ?? options.shardSize) !== undefined)
    throw new InputError("--shared and --shard-size are for workers. Give --redis too, or leave them out.");
  const { checkReadable } = await import("../posts/formats/bytes.js");
  await checkReadable(files);
  const { checkOutput } = await import("../posts/output/write.js");
  await checkOutput(out, (await import("../model/files-read.js")).filesRead(files, options));
  const { loadModel, loadNliModel } = await import("../model/model.js");
  await withReporting(async (reporting) => {
    const all = { ...options, ...reporting };
    if (!options.model)
      reporting.onWarning("With no --model, stances come from inference alone. A trained model is far more accurate.");
    if (redis !== undefined) return predictOnCluster(files, out, { ...all, ...redisPassword(), redis });
    const model = await (options.model ? loadModel(options.model, all) : loadNliModel(all));
    return model.predictToFile(files, out, pickOptions(all, PREDICT_OPTIONS)).finally(model.close);
  });
}

export function emotionOption(): Option {
  return new Option("--emotion [classifier]", "add each post's emotion (default: by inference, with no training)");
}

function clusterOptions(): Option[] {
  return [
    new Option("--redis <url>", "have stancegraph worker processes do the work (password: STANCEGRAPH_REDIS_PASSWORD)"),
    new Option("--shared <folder>", "for the shards: every worker must see it at this path (default: beside --out)"),
    new Option("--shard-size <rows>", "rows in a shard (default: 128, growing to 1,024)").argParser(positiveInteger),
  ];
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
    .addOption(emotionOption())
    .addOption(outOption())
    .addOption(new Option("--encoder <name|folder>", "another inference model").conflicts("model"));
  addRunOptions(command);
  for (const option of clusterOptions()) command.addOption(option.helpGroup("Many machines:"));
  addInputOptions(command).action(run);
}
