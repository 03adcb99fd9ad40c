import type { Command } from "commander";
import { pickOptions } from "../base/unused-options.js";
import { counted } from "../base/wording.js";
import type { LearnOptions } from "../model/model.js";
import { LEARN_OPTIONS } from "../model/option-names.js";
import type { RunOptions } from "../systems/system.js";
import { addInputOptions, claimOption, claimsOption } from "./input-options.js";
import { addRunOptions, withReporting } from "./tasks.js";

async function run(folder: string, files: string[], options: LearnOptions & RunOptions): Promise<void> {
  const { loadModel } = await import("../model/model.js");
  const { added, relabelled, newClaims } = await withReporting(async (reporting) => {
    const model = await loadModel(folder, { ...options, ...reporting });
    return model.learn(files, pickOptions(options, LEARN_OPTIONS)).finally(model.close);
  });
  const changes = `${counted(added, "post")} and ${counted(newClaims.length, "claim")}`;
  console.log(`Added ${changes} to ${folder}, and relabelled ${counted(relabelled, "post")}.`);
}

export function addLearnCommand(program: Command): void {
  const command = program
    .command("learn")
    .description("add labelled posts to a model's graphs, with no training")
    .argument("<model>", "the model's folder, which is changed")
    .argument("<file...>", "labelled posts, or - for standard input")
    .option("--predicted", "label the posts with the model, and add those that accept or reject")
    .addOption(claimsOption())
    .addOption(claimOption());
  addInputOptions(addRunOptions(command)).action(run);
}
