import { join } from "node:path";
import { checkOptions } from "../base/arguments.js";
import { writeAtomically } from "../base/atomic.js";
import { InputError } from "../base/errors.js";
import { warnUnused } from "../base/unused-options.js";
import { checkWritable } from "../base/writable.js";
import { type Files, inputsOf } from "../posts/read.js";
import { type SummaryOptions, summarise } from "./summarise.js";
import { TABLE_NAMES, tablesOf } from "./tables.js";
import { readTaxonomy } from "./taxonomy.js";
import type { Report } from "./types.js";

export { type DrawOptions, drawSample } from "./draw.js";
export type { Report } from "./types.js";

export interface ReportOptions extends SummaryOptions {
  /** The page to write. Its name ends in `.html`. */
  out?: string;
  /** A folder to write each table to, as CSV. */
  csv?: string;
  /** CoVaxLies' folder, or a table of claim, concern and theme. */
  taxonomy?: string;
  title?: string;
  /** False leaves the posts' own text and ids out of the page. */
  posts?: boolean;
}

/** Sums up files of predictions, writes the page and the tables that were asked for, and gives their numbers. */
export async function report(files: Files, options: ReportOptions = {}): Promise<Report> {
  checkOptions(options);
  const { out, csv, sample, truth } = options;
  if (out !== undefined && !/\.html?$/i.test(out))
    throw new InputError(`${out}: the report is a web page, so end its name in .html.`);
  if (out === undefined) {
    const ofPage = { ...options, noPosts: options.posts === false };
    warnUnused(ofPage, ["title", "noPosts"], "there is no --out to write the page to");
  }
  const taxonomy = options.taxonomy === undefined ? undefined : await readTaxonomy(options.taxonomy, options);
  const inputs = [...inputsOf(files, options), sample, truth, options.taxonomy, ...(taxonomy?.files ?? [])];
  const tableFile = (name: string): string => join(csv ?? "", `report-${name}.csv`);
  if (out !== undefined) await checkWritable(out, inputs);
  if (csv !== undefined) for (const name of TABLE_NAMES) await checkWritable(tableFile(name), inputs, "--csv");

  const summary = await summarise(files, options, taxonomy);
  if (!summary.report.overTime) warnUnused(options, ["dateOrder"], "the rows have too few dates to chart");
  if (out !== undefined) {
    // The charting library is slow to load, and the numbers alone do not need it.
    const { renderPage } = await import("./page/index.js");
    await writeAtomically(out, await renderPage(summary, options));
  }
  if (csv !== undefined) {
    for (const [name, table] of Object.entries(tablesOf(summary.report))) await writeAtomically(tableFile(name), table);
  }
  return summary.report;
}
