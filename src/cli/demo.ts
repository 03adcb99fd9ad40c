import { rm } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import type { Prediction } from "../model/stream.js";
import { STANCE_NAMES } from "../posts/types.js";
import type { RunOptions } from "../systems/system.js";
import { formatEvaluation } from "./evaluation-text.js";
import { excerpt } from "./table.js";
import { addRunOptions, withReporting } from "./tasks.js";

const SHOWN_FOR_A_CLAIM = 3;

const sample = (name: string): string => fileURLToPath(new URL(`../../examples/demo/${name}.csv`, import.meta.url));

function formatRows(claim: string, rows: Prediction[]): string {
  const lines = rows
    .filter((row) => row.claim === claim)
    .slice(0, SHOWN_FOR_A_CLAIM)
    .map(({ stance, probabilities, text, input_stance: label }) => {
      const verdict = `${STANCE_NAMES[stance].padEnd(9)} ${probabilities[stance].toFixed(2)}`;
      return `  ${label === stance ? "right" : "wrong"}  ${verdict}  ${excerpt(text, 80)}`;
    });
  return [claim, ...lines].join("\n");
}

async function writeReport(rows: Prediction[], out: string): Promise<void> {
  const { report, writeRows } = await import("../index.js");
  const folder = await (await import("../base/spool.js")).temporaryFolder();
  const file = join(folder, "demo-sample.jsonl");
  await writeRows(file, [rows]);
  await report(file, { out, title: "Stances in the demo’s sample" }).finally(() => rm(folder, { recursive: true }));
}

async function run({ out, ...options }: RunOptions & { out: string }): Promise<void> {
  const { evaluate, train } = await import("../index.js");
  await (await import("../base/writable.js")).checkWritable(out);
  console.log("Training on a small sample of model-written, model-labelled posts, then labelling others like them.\n");
  const [claims, rows] = await withReporting(async (reporting) => {
    const model = await train(sample("train"), { ...options, ...reporting, preset: "fast", keepText: true });
    return [model.claims, await model.predict(sample("test"), { evidence: 2 }).finally(model.close)] as const;
  });
  await writeReport(rows, out);
  const sections = [
    ...claims.map((claim) => formatRows(claim, rows)),
    formatEvaluation(await evaluate(sample("test"), { predictions: rows })),
    "Real posts are harder than this sample. With your own:\n" +
      "  stancegraph train labelled.csv --out model\n" +
      "  stancegraph predict posts.csv --model model --out labels.csv\n" +
      "  stancegraph report labels.csv --out report.html",
    `The report on this sample is ${out}. Open it in a browser.`,
  ];
  console.log(`\n${sections.join("\n\n")}`);
}

export function addDemoCommand(program: Command): void {
  addRunOptions(program.command("demo").description("train on a small sample, label new posts and score them"))
    .option("--out <file>", "the report to write", "stancegraph-demo.html")
    .action(run);
}
