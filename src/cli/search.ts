import { type Command, Option } from "commander";
import { counted } from "../base/wording.js";
import type { Row } from "../posts/types.js";
import type { SearchOptions } from "../search/index.js";
import { CANDIDATES_PER_RESULT, DEFAULT_METHOD, DEFAULT_TOP, METHODS } from "../search/methods.js";
import { positiveInteger, threadsOption } from "./engine-options.js";
import { addInputOptions, destination, outOption } from "./input-options.js";
import { note } from "./progress.js";
import { deviceOption, precisionOption, repeatable, withReporting } from "./tasks.js";

interface Options extends Omit<SearchOptions, "claims"> {
  claims?: string;
  claim?: string[];
  out?: string;
}

export function addSearchCommand(program: Command): void {
  const command = program
    .command("search")
    .summary("find the posts that speak of each claim")
    .description("Finds the posts that speak of each claim, best first. The output is ready for predict.")
    .argument("<file...>", "posts in any format, or - for standard input")
    .option("--claims <file>", "the claims: one on each line, or a table or JSON of ids and texts")
    .option("--claim <text>", "a claim (repeatable)", repeatable)
    .option("--top <k>", "posts to give for each claim", positiveInteger, DEFAULT_TOP)
    .addOption(outOption())
    .addOption(
      new Option("--method <name>", "bm25 is the fastest, and needs no encoder")
        .choices(METHODS)
        .default(DEFAULT_METHOD),
    )
    .option(
      "--candidates <n>",
      `BM25's posts for BERTScore to rank, for each claim (default: ${CANDIDATES_PER_RESULT} × top)`,
      positiveInteger,
    )
    .option("--encoder <name|dir>", "BERTScore's encoder, such as one adapted to the posts' domain")
    .option("--layer <n>", "the encoder's layer to compare (default: the last)", positiveInteger)
    .addOption(deviceOption())
    .addOption(precisionOption())
    .addOption(threadsOption());
  addInputOptions(command).action(run);
}

async function run(files: string[], { claim: typed = [], out, ...options }: Options): Promise<void> {
  const { checkOutput, readClaims, toRow, writeRows } = await import("../posts/index.js");
  const { streamMatches } = await import("../search/index.js");
  const inputs = (await import("../model/files-read.js")).filesRead(files, options);
  await checkOutput(out, inputs);
  const count = await withReporting(async (reporting) => {
    const listed = options.claims ? await readClaims(options.claims, { ...options, ...reporting }) : [];
    const claims = [...listed, ...typed.map((text) => ({ text }))];
    async function* rows(): AsyncGenerator<Row[]> {
      for await (const matches of streamMatches(files, { ...options, ...reporting, claims }))
        yield matches.map(({ rank, score, ...post }) => toRow(post, { rank, score }));
    }
    return writeRows(out, rows(), { inputs });
  });
  note(`Wrote ${counted(count, "row")} to ${destination(out)}.`);
}
