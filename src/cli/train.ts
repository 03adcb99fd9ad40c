import { type Command, Option } from "commander";
import { LINK_MODELS } from "../engine/link-models.js";
import { TASKS } from "../evaluation/tasks.js";
import type { TrainOptions } from "../model/train.js";
import { CHAINS, LOSSES, PRESET_NAMES, SYSTEM_NAMES } from "../systems/names.js";
import { positiveInteger } from "./engine-options.js";
import { addInputOptions, claimOption, claimsOption } from "./input-options.js";
import { formatCount, note } from "./progress.js";
import { addRunOptions, withReporting } from "./tasks.js";

const PRESETS =
  "on two cores, fast takes seconds, default minutes, best up to an hour or so; paper is the paper as printed";

/** A score on fewer dev posts than this says nothing. */
const FEWEST_TO_SCORE = 10;

async function run(files: string[], options: TrainOptions): Promise<void> {
  const { train } = await import("../model/train.js");
  const model = await withReporting((reporting) => train(files, { ...options, ...reporting }));
  await model.close();
  const { posts = 0, devPosts = 0, devMacroF1 } = model.info?.training ?? {};
  const score =
    devMacroF1 === undefined || devPosts < FEWEST_TO_SCORE
      ? ""
      : ` Macro F1 on ${formatCount(devPosts)} dev posts: ${devMacroF1.toFixed(3)}.`;
  note(`Wrote ${options.out} from ${formatCount(posts)} posts.${score}`);
}

/**
 * Adds the options that shape a model, other than its system and its posts. They parse to `TrainOptions`. Those that
 * only some systems use have no default here, so that one which was given can be told from one which was not.
 */
export function addTrainingOptions(command: Command): Command {
  const only = (systems: string, ...options: Option[]): void => {
    for (const option of options) command.addOption(option.helpGroup(`For ${systems}:`));
  };
  command
    .addOption(new Option("--task <name>", "what to predict").choices(TASKS).default("stance"))
    .addOption(new Option("--preset <name>", PRESETS).choices(PRESET_NAMES))
    .option("--encoder <name|folder>", "in place of the preset's last encoder")
    .option("--seed <n>", "the same seed gives the same model (default: 1)", Number)
    .option("--epochs <n>", "of fine-tuning (default: the preset's)", positiveInteger)
    .option("--rate <number>", "the tuned encoders' learning rate, or the head's where none is tuned", Number);
  only(
    "lacrscore",
    new Option("--ke <model>", "the link model (default: transms)").choices(LINK_MODELS),
    new Option("--dim <n>", "the size of the knowledge embeddings (default: 8)").argParser(positiveInteger),
    new Option("--max-chain <n>", "the longest chain, L (default: chosen on dev)").argParser(positiveInteger),
    new Option("--chains <through>", "what chains pass through (default: pool)").choices(CHAINS),
    new Option("--keep-text", "store the known posts' text, so that --evidence can show it"),
  );
  only(
    "classifier, les-gat, bart-syntax and dual-view",
    new Option("--post-only", "leave the claim out of the encoder's input"),
    new Option("--loss <name>", "bart-syntax's loss (default: mixed)").choices(LOSSES),
    new Option("--lexicon <file>", "les-gat's emotion lexicon"),
  );
  return command;
}

export function addTrainCommand(program: Command): void {
  const command = program
    .command("train")
    .description("train a model on labelled posts")
    .argument("<file...>", "posts with a claim and a label, or - for standard input")
    .requiredOption("--out <folder>", "where to write the model")
    .option("--dev <file>", "labelled posts to choose settings and calibrate on (default: 15% held out)")
    .addOption(claimsOption())
    .addOption(claimOption())
    .addOption(new Option("--system <name>", "the stance system").choices(SYSTEM_NAMES).default("lacrscore"))
    .option("--checkpoints <folder>", "keep tuned encoders here, for later runs on the same posts to reuse");
  addInputOptions(addTrainingOptions(addRunOptions(command))).action(run);
}
