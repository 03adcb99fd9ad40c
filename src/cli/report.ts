import { type Command, Option } from "commander";
import { InputError } from "../base/errors.js";
import { warnUnused } from "../base/unused-options.js";
import { counted } from "../base/wording.js";
import type { ReportOptions } from "../report/index.js";
import { positiveInteger } from "./engine-options.js";
import { addInputOptions, destination } from "./input-options.js";
import { note, warn } from "./progress.js";
import { withReporting } from "./tasks.js";

interface Options extends ReportOptions {
  json?: boolean;
  draw?: number;
  leastSure?: number;
  seed?: number;
  texts?: string[];
}

async function run(files: string[], { json, draw, leastSure, texts, ...options }: Options): Promise<void> {
  const { drawSample, report } = await import("../report/index.js");
  const { out, csv } = options;
  if (texts) throw new InputError("report shows the text that the predictions hold. Give --texts to predict.");
  const size = draw ?? leastSure;
  const given = { ...options, noPosts: options.posts === false, onWarning: warn };
  if (size === undefined) warnUnused(given, ["seed"], "there is no --draw");
  if (csv !== undefined && out === undefined && !json) warnUnused(given, ["modelName"], "the tables name no model");
  if (size !== undefined) {
    warnUnused(given, ["taxonomy", "title", "modelName", "noPosts"], "a sample is drawn and no report written");
    const drawing = { ...options, size, leastSure: leastSure !== undefined };
    const drawn = await withReporting((reporting) => drawSample(files, { ...drawing, ...reporting }));
    const next = drawing.leastSure ? "to train or learn" : "as --sample";
    note(`Drew ${counted(drawn, "post")} into ${destination(out)}. Fill in the stances, then give it ${next}.`);
    return;
  }
  if (out === undefined && csv === undefined && !json)
    throw new InputError("Say where the report goes: --out report.html, --csv FOLDER or --json.");
  const numbers = await withReporting((reporting) => report(files, { ...options, ...reporting }));
  if (json) console.log(JSON.stringify(numbers, null, 2));
  for (const written of [out, csv]) if (written !== undefined) note(`Wrote ${written}.`);
}

export function addReportCommand(program: Command): void {
  const drawing = (flags: string, which: string): Option =>
    new Option(flags, `write ${which} to --out, to label, and no report`)
      .argParser(positiveInteger)
      .conflicts(["sample", "truth", "json", "csv"]);
  const command = program
    .command("report")
    .summary("turn predictions into a page to read and pass on")
    .description("Writes one HTML file that works offline: which claims are taken up, which rejected, and how surely.")
    .argument("<predictions...>", "what predict wrote, or - for standard input")
    .option("--out <file>", "the page, ending in .html")
    .option("--taxonomy <path>", "a table of claim, concern and theme, or CoVaxLies' taxonomy folder")
    .option("--sample <file>", "a random sample that you have labelled: it corrects the shares")
    .addOption(drawing("--draw <n>", "a random sample of n posts"))
    .addOption(drawing("--least-sure <n>", "the n least sure posts").conflicts("draw"))
    .option("--seed <n>", "of --draw (default: 1)", positiveInteger)
    .option("--truth <file>", "true labels to score the model by (default: those that the posts came with)")
    .option("--title <text>", "the page's heading")
    .option("--model-name <text>", "what to call the model (default: what the rows call it)")
    .option("--no-posts", "leave the posts' text and ids out of the page")
    .option("--csv <folder>", "write the tables there")
    .option("--json", "print the numbers")
    .option("--claims <file>", "the claims, for rows that name theirs by id");
  addInputOptions(command).action(run);
}
