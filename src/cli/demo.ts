import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import type { Prediction } from "../systems/stream.js";
import type { RunOptions } from "../systems/system.js";
import { formatEvaluation, STANCE_NAMES } from "./evaluation-text.js";
import { excerpt } from "./table.js";
import { addRunOptions, withReporting } from "./tasks.js";

const SHOWN_FOR_A_CLAIM = 3;

const sample = (name: string): string => fileURLToPath(new URL(`../../examples/demo/${name}.csv`, import.meta.url));

function formatRows(claim: string, rows: Prediction[]): string {
  const lines = rows
    .filter((row) => row.claim === claim)
    .slice(0, SHOWN_FOR_A_CLAIM)
    .map(
      ({ stance, probabilities, text }) =>
        `  ${STANCE_NAMES[stance].padEnd(9)} ${probabilities[stance].toFixed(2)}  ${excerpt(text, 80)}`,
    );
  return [claim, ...lines].join("\n");
}

async function run(options: RunOptions): Promise<void> {
  const { evaluate, train } = await import("../index.js");
  console.log("Training on a small sample of model-written, model-labelled posts, then labelling others like them.\n");
  const [claims, rows] = await withReporting(async (reporting) => {
    const model = await train(sample("train"), { ...options, ...reporting, preset: "fast" });
    return [model.claims, await model.predict(sample("test")).finally(model.close)] as const;
  });
  const sections = [
    ...claims.map((claim) => formatRows(claim, rows)),
    formatEvaluation(await evaluate(sample("test"), { predictions: rows })),
    "Real posts are harder than this sample. With your own:\n" +
      "  stancegraph train labelled.csv --out model\n" +
      "  stancegraph predict posts.csv --model model --out labels.csv",
  ];
  console.log(`\n${sections.join("\n\n")}`);
}

export function addDemoCommand(program: Command): void {
  addRunOptions(program.command("demo").description("train on a small sample, label new posts and score them")).action(
    run,
  );
}
