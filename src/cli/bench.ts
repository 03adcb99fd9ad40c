import { type Command, InvalidArgumentError, Option } from "commander";
import { InputError } from "../base/errors.js";
import type { BenchOptions, BenchResult } from "../bench/run.js";
import { LINK_MODELS } from "../engine/link-models.js";
import { SPREADS } from "../engine/random-graph.js";
import { BACKENDS, METHODS } from "../engine/types.js";
import { runEncoderBench } from "./bench-encoder.js";
import { positiveInteger, threadsOption } from "./engine-options.js";
import { note } from "./progress.js";
import { formatTable } from "./table.js";

interface Options extends Omit<BenchOptions, "onResult" | "onSkip"> {
  backend?: BenchOptions["backends"];
  json?: boolean;
  out?: string;
  chart?: string;
  encoder?: string;
}

/** Numbers in a graph's posts. This many take 2 GB under TransD. */
const MOST_NUMBERS = 2 ** 28;

const OF_ACS = ["sizes", "models", "backends", "backend", "methods", "dim", "known", "spread", "limit", "chart"];

function namesFrom(choices: readonly string[]): (text: string) => string[] {
  return (text) => {
    const names = text.split(",").map((name) => name.trim().toLowerCase());
    if (names.every((name) => choices.includes(name))) return names;
    throw new InvalidArgumentError(`Choose from ${choices.join(", ")}, with commas between.`);
  };
}

function sizes(text: string): number[] {
  const all = text.split(",").map(positiveInteger);
  if (all.includes(1)) throw new InvalidArgumentError("A size is 2 or more.");
  return all;
}

export function addBenchCommand(program: Command): void {
  const backends = namesFrom(["auto", ...BACKENDS]);
  program
    .command("bench")
    .description("time ACS on this machine and check it against float64, or time an encoder")
    .option("--sizes <list>", "numbers of unknown posts", sizes, [256, 4096])
    .option("--models <list>", "link models", namesFrom(LINK_MODELS), [...LINK_MODELS])
    .option("--backends <list>", "back ends, or auto (default: all that run here)", backends)
    .addOption(new Option("--backend <list>", "the same").argParser(backends).conflicts("backends"))
    .option("--methods <list>", "methods, or auto", namesFrom(["auto", ...METHODS]), [...METHODS])
    .option("--dim <n>", "the embeddings' dim", positiveInteger, 8)
    .option("--known <n>", "known posts", positiveInteger, 64)
    .addOption(new Option("--spread <name>", "how the embeddings lie").choices(SPREADS).default("normal"))
    .option("--limit <seconds>", "leave out what takes longer than this a call", positiveInteger, 3)
    .addOption(
      new Option("--encoder <name|dir>", "time this encoder on each device and path, in place of ACS").conflicts(
        OF_ACS,
      ),
    )
    .addOption(threadsOption())
    .option("--json", "print JSON instead of the table")
    .option("--out <file.json>", "also write the JSON to a file")
    .option("--chart <file.svg>", "draw time against posts, log-log")
    .action(run);
}

function cellsOf({ model, posts, backend, method, ms, margin, pairsPerSecond, error }: BenchResult): string[] {
  const digits = { maximumSignificantDigits: 3 };
  const rate = pairsPerSecond.toLocaleString("en-US", { notation: "compact", ...digits }).replace("B", "G");
  const timing = [ms.toLocaleString("en-US", digits), `${Math.round(100 * margin)}%`, rate];
  return [model, posts.toLocaleString("en-US"), backend, method, ...timing, error.toExponential(1)];
}

async function run({ backend, json, out, chart, encoder, ...options }: Options): Promise<void> {
  if (out && !/\.json$/i.test(out)) throw new InputError(`${out}: --out writes JSON, so end the name in .json.`);
  if (chart && !/\.svg$/i.test(chart)) throw new InputError(`${chart}: --chart writes SVG, so end the name in .svg.`);
  const tucker = options.models.includes("tucker") ? options.dim ** 3 : 0;
  if (Math.max(tucker, Math.max(options.known, ...options.sizes) * options.dim) > MOST_NUMBERS) {
    throw new InputError(`A graph would hold over ${MOST_NUMBERS} numbers. Lower --sizes, --known or --dim.`);
  }
  const { checkWritable } = await import("../base/writable.js");
  for (const file of [out, chart]) if (file) await checkWritable(file);
  if (encoder !== undefined) return runEncoderBench(encoder, { threads: options.threads, json, out });

  const { bench } = await import("../bench/run.js");
  const { diagnose } = await import("../engine/index.js");
  const { writeAtomically } = await import("../base/atomic.js");
  const backends = options.backends ?? backend;
  const { native, webgpu } = await diagnose();
  const results: BenchResult[] = [];
  const onResult = (result: BenchResult): void => {
    results.push(result);
    note(`${cellsOf(result).slice(0, 5).join(" ")} ms`);
  };
  await bench({ ...options, backends, onResult, onSkip: note });

  const { dim, known, spread, threads } = options;
  const report = `${JSON.stringify({ native, webgpu, threads, dim, known, spread, results }, null, 2)}\n`;
  const header = ["model", "posts", "back end", "method", "ms", "±", "pairs/s", "error"];
  process.stdout.write(json ? report : `${formatTable([header, ...results.map(cellsOf)])}\n`);
  const software = webgpu.error === undefined && webgpu.software;
  if (software && !json && results.some((result) => result.backend === "webgpu")) {
    console.log("\nwebgpu ran on a software driver. Its times are not a GPU's.");
  }
  if (out) await writeAtomically(out, report);
  if (chart) {
    const nameOf = ({ backend, method }: BenchResult): string =>
      `${backend === "webgpu" && software ? "software webgpu" : backend}, ${method}`;
    const points = results.map((result) => ({ ...result, panel: result.model, series: nameOf(result) }));
    await writeAtomically(chart, (await import("../bench/chart.js")).drawChart(points));
  }
}
