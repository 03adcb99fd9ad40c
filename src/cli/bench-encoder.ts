// `bench --encoder`.
import type { EncoderResult } from "../bench/encoder.js";
import { note } from "./progress.js";
import { formatTable } from "./table.js";
import { withReporting } from "./tasks.js";

function cellsOf({ device, path, precision, postsPerSecond, error }: EncoderResult): string[] {
  const rate = postsPerSecond?.toLocaleString("en-US", { maximumSignificantDigits: 3 });
  return [device, path, precision, rate ?? "failed", error?.toExponential(1) ?? ""];
}

export async function runEncoderBench(
  encoder: string,
  { threads, json, out }: { threads?: number; json?: boolean; out?: string },
): Promise<void> {
  const { benchEncoder } = await import("../bench/encoder.js");
  const onResult = (result: EncoderResult): void =>
    note(`${cellsOf(result).slice(0, 3).join(", ")}: ${result.fault ?? `${cellsOf(result)[3]} posts/s`}`);
  const bench = await withReporting(({ onProgress }) => benchEncoder(encoder, { threads, onProgress, onResult }));
  const report = `${JSON.stringify({ encoder, threads, ...bench }, null, 2)}\n`;
  if (out) await (await import("../base/atomic.js")).writeAtomically(out, report);
  if (json) return void process.stdout.write(report);

  const { results, tokensPerPost, adapter, noGpu } = bench;
  console.log(formatTable([["device", "path", "precision", "posts/s", "error"], ...results.map(cellsOf)]));
  console.log(`\nA post has ${Math.round(tokensPerPost)} tokens on average. Errors are against the first row.`);
  if (adapter?.software) console.log("The gpu rows ran on a software driver. Their times are not a GPU's.");
  else console.log(adapter ? `The GPU is ${adapter.description}.` : noGpu);
}
