import type { Command } from "commander";
import type { ExportOptions } from "../model/export.js";

async function run(model: string, options: ExportOptions): Promise<void> {
  const { exportModel } = await import("../model/export.js");
  for (const folder of await exportModel(model, options)) console.log(folder);
}

export function addExportCommand(program: Command): void {
  program
    .command("export")
    .description("write a model's tuned encoders as standard Hugging Face folders")
    .argument("<model>", "the model's folder")
    .requiredOption("--out <dir>", "a new or empty folder")
    .action(run);
}
