import { type Command, Option } from "commander";
import type { SearchOptions } from "../search/index.js";
import { CANDIDATES_PER_RESULT, DEFAULT_METHOD, DEFAULT_TOP, METHODS } from "../search/methods.js";
import { positiveInteger, threadsOption } from "./engine-options.js";
import { addInputOptions, withWarnings } from "./input-options.js";
import { formatCount, note, type Progress, startProgress } from "./progress.js";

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
    .option("--claim <text>", "a claim (repeatable)", (text, earlier: string[] = []) => [...earlier, text])
    .option("--top <k>", "posts to give for each claim", positiveInteger, DEFAULT_TOP)
    .option("--out <file>", "a .csv, .tsv, .jsonl, .json or .xlsx file (default: JSON Lines on standard output)")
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
    .addOption(threadsOption());
  addInputOptions(command).action(run);
}

async function run(files: string[], { claim: typed = [], out, ...given }: Options): Promise<void> {
  const { checkOutput, inputsOf, readClaims, toRow, writeRows } = await import("../posts/index.js");
  const { search } = await import("../search/index.js");
  const options = withWarnings(given);
  const inputs = inputsOf(files, options);
  await checkOutput(out, inputs);
  const claims = [
    ...(options.claims ? await readClaims(options.claims, options) : []),
    ...typed.map((text) => ({ text })),
  ];

  let current: { task: string; progress: Progress } | undefined;
  const matches = await search(files, {
    ...options,
    claims,
    onProgress({ task, unit, done, total }) {
      if (current?.task !== task) current = { task, progress: startProgress(task, unit) };
      current.progress.update(done, total);
    },
  });
  await writeRows(out, [matches.map(({ rank, score, ...post }) => toRow(post, { rank, score }))], { inputs });
  note(
    `Wrote ${formatCount(matches.length)} matches for ${formatCount(claims.length)} claims to ${out ?? "standard output"}.`,
  );
}
