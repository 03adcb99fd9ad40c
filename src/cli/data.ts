import { relative } from "node:path";
import type { Command } from "commander";
import { DATA_SET_NAMES, DATA_SETS, type DataSetName } from "../datasets/table.js";
import { withReporting } from "./tasks.js";

async function get(name: string, { path }: { path?: boolean }): Promise<void> {
  const { getData } = await import("../datasets/get.js");
  const data = await withReporting((reporting) => getData(name.toLowerCase() as DataSetName, reporting));
  const about = [
    data.title,
    `Credit: ${data.credit}`,
    `Licence: ${data.licence}`,
    `From: ${data.origins.map(({ repository }) => `github.com/${repository}`).join(", ")}`,
    `Files: ${data.files.map((file) => relative(data.folder, file)).join(", ")}`,
    data.note,
  ];
  (path ? console.error : console.log)(about.join("\n"));
  console.log(data.folder);
}

export function addDataCommand(program: Command): void {
  const sets = Object.entries(DATA_SETS).map(([name, { title }]) => `  ${name.padEnd(13)}${title}`);
  program
    .command("data")
    .description("public data sets")
    .command("get")
    .description("fetch a data set into the cache, and print its credit, its licence and its folder")
    .argument("<name>", DATA_SET_NAMES.join(", "))
    .option("--path", "print the folder alone on standard output, for a script")
    .addHelpText("after", `\nData sets:\n${sets.join("\n")}`)
    .action(get);
}
