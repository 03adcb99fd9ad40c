import { type Command, Option } from "commander";
import { warnUnused } from "../base/unused-options.js";
import { LINK_MODELS, type LinkModel } from "../engine/link-models.js";
import { type AcsOptions, type EngineOptions, METHODS } from "../engine/types.js";
import { addEngineOptions, positiveInteger } from "./engine-options.js";
import { startProgress, warn } from "./progress.js";

interface Options extends EngineOptions, Pick<AcsOptions, "method"> {
  out?: string;
  ke?: LinkModel;
  dim?: number;
  maxChain?: number;
}

export function addAcsCommand(program: Command): void {
  const command = program
    .command("acs")
    .description("score a graph of your own embeddings")
    .argument("<graph>", "JSON or .safetensors, or - for JSON on standard input")
    .option("--out <file>", ".json, .safetensors, .jsonl, .csv, .tsv or .xlsx (default: JSON on standard output)")
    .addOption(new Option("--method <name>", "how sums are worked out").choices(["auto", ...METHODS]).default("auto"))
    .addOption(new Option("--ke <model>", "the link model, instead of the file's").choices(LINK_MODELS))
    .option("--dim <n>", "the embeddings' dim, instead of the file's", positiveInteger)
    .option("--max-chain <l>", "the longest chain, instead of the file's", positiveInteger);
  addEngineOptions(command).action(run);
}

async function run(path: string, { out, ke, dim, maxChain, method, backend, threads }: Options): Promise<void> {
  const { createEngine, postWidth } = await import("../engine/index.js");
  const { inFile, readGraph } = await import("../graphs/read.js");
  const { checkScoresOutput, writeScores } = await import("../graphs/write.js");
  await checkScoresOutput(out, path);
  if (backend === "js")
    warnUnused({ method, threads, onWarning: warn }, ["method", "threads"], "js visits every pair on one thread");
  const graph = await readGraph(path, { model: ke, dim, maxChain });
  const engine = await createEngine({ backend, threads, onWarning: warn });
  const progress = startProgress("Scoring", "posts");
  const posts = graph.unknown.length / postWidth(graph.model, graph.dim);
  const scores = await engine
    .acs(graph, { method, onProgress: (done) => progress.update(Math.round(done * posts), posts) })
    .catch((error) => Promise.reject(inFile(path, error)))
    .finally(() => engine.close());
  progress.finish();
  await writeScores(out, scores);
}
