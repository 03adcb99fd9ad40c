import type { Command } from "commander";
import type { PrepareOptions, PrepareReport } from "../posts/index.js";
import { positiveInteger } from "./engine-options.js";
import { addInputOptions, claimsOption, destination, outOption } from "./input-options.js";
import { formatCount, note, startProgress, warn } from "./progress.js";
import { formatTable } from "./table.js";

export function addPrepareCommand(program: Command): void {
  const command = program
    .command("prepare")
    .summary("convert, clean, deduplicate and sample posts")
    .description("Converts posts to one clean table. Each step is an option, and they run in the order below.")
    .argument("<file...>", "posts in any format, or - for standard input")
    .addOption(outOption())
    .addOption(claimsOption())
    .optionsGroup("Steps:")
    .option("--votes <floor>", "merge annotators' rows, and keep a post if this many agree, such as 4/5")
    .option("--vote-columns <names>", "take the votes from these columns, such as a1,a2,a3", (names) =>
      names.split(","),
    )
    .option("--weak-labels <file>", "label posts that have no stance from a table of hashtag and stance")
    .option("--remove-urls", "remove web addresses")
    .option("--remove-mentions", "remove @mentions")
    .option("--remove-hashtags", "remove #hashtags")
    .option("--emoji-to-words", "write each emoji as its name")
    .option("--min-length <n>", "drop posts of fewer characters", positiveInteger)
    .option("--drop-duplicates", "keep the first of the posts with one text and claim")
    .option("--sample <n>", "draw this many posts, equally many of each stance", positiveInteger)
    .option("--seed <n>", "the sample's seed (default: 0)", Number);
  addInputOptions(command).action(async (files: string[], options: PrepareOptions) => {
    const { prepare } = await import("../posts/index.js");
    const progress = startProgress("reading", "posts");
    const report = await prepare(files, { ...options, onWarning: warn, onRead: (count) => progress.update(count) });
    note(summary(report, options.out));
  });
}

function summary({ read, steps, written }: PrepareReport, out?: string): string {
  const wrote = `Wrote ${formatCount(written)} of ${formatCount(read)} posts to ${destination(out)}.`;
  if (steps.length === 0) return wrote;
  let left = read;
  const rows = steps.map(({ step, changed, dropped }) => {
    left -= dropped;
    return [step, ...[changed, dropped, left].map(formatCount)];
  });
  const table = formatTable([["step", "changed", "dropped", "left"], ["read", "", "", formatCount(read)], ...rows]);
  const details = steps.flatMap(({ step, detail }) => (detail ? `${step}: ${detail}.` : []));
  return [table, ...details, wrote].join("\n");
}
