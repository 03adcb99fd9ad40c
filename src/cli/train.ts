import { type Command, Option } from "commander";
import { LINK_MODELS } from "../engine/link-models.js";
import { CHAINS, PRESET_NAMES, SYSTEM_NAMES } from "../systems/names.js";
import type { TrainOptions } from "../systems/train.js";
import { positiveInteger } from "./engine-options.js";
import { addInputOptions, claimOption, claimsOption } from "./input-options.js";
import { formatCount, note } from "./progress.js";
import { addRunOptions, withReporting } from "./tasks.js";

const PRESETS = "fast takes seconds, default minutes, best up to hours; paper is the paper as printed";

async function run(files: string[], options: TrainOptions): Promise<void> {
  const { train } = await import("../systems/train.js");
  const model = await withReporting((reporting) => train(files, { ...options, ...reporting }));
  await model.close();
  const { posts = 0, devPosts = 0, devMacroF1 } = model.info?.training ?? {};
  const score =
    devMacroF1 === undefined ? "" : ` Macro F1 on ${formatCount(devPosts)} dev posts: ${devMacroF1.toFixed(3)}.`;
  note(`Wrote ${options.out} from ${formatCount(posts)} posts.${score}`);
}

export function addTrainCommand(program: Command): void {
  const command = program
    .command("train")
    .description("train a model on labelled posts")
    .argument("<file...>", "posts with a claim and a stance, or - for standard input")
    .requiredOption("--out <folder>", "where to write the model")
    .option("--dev <file>", "labelled posts to choose settings and calibrate on (default: 15% held out)")
    .addOption(claimsOption())
    .addOption(claimOption())
    .addOption(new Option("--preset <name>", PRESETS).choices(PRESET_NAMES).default("default"))
    .addOption(new Option("--system <name>", "the stance system").choices(SYSTEM_NAMES).default("lacrscore"))
    .addOption(new Option("--ke <model>", "the link model").choices(LINK_MODELS).default("transms"))
    .option("--encoder <name|folder>", "in place of the preset's last encoder")
    .option("--seed <n>", "the same seed gives the same model (default: 1)", Number)
    .option("--dim <n>", "the size of the knowledge embeddings (default: 8)", positiveInteger)
    .option("--max-chain <n>", "the longest chain, L (default: chosen on dev)", positiveInteger)
    .addOption(new Option("--chains <through>", "what chains pass through").choices(CHAINS).default("pool"))
    .option("--epochs <n>", "of fine-tuning (default: the preset's)", positiveInteger)
    .option("--keep-text", "store the known posts' text, so that --evidence can show it")
    .option("--checkpoints <folder>", "keep tuned encoders here, for later runs on the same posts to reuse");
  addInputOptions(addRunOptions(command)).action(run);
}
