import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { writeAtomically } from "../base/atomic.js";
import { checkWritable } from "../base/writable.js";
import type { Acs } from "../engine/types.js";
import { checkOutput, writeRows } from "../posts/output/write.js";
import type { Row } from "../posts/types.js";
import { writeSafetensors } from "../tensor/safetensors.js";
import { isSafetensors } from "./read.js";

const BATCH = 10_000;

function* json(scores: Acs): Iterable<string> {
  for (const [opening, values] of [
    ['{"accept":[', scores.accept],
    ['],\n"reject":[', scores.reject],
  ] as const) {
    yield opening;
    for (let i = 0; i < values.length; i += BATCH) yield (i > 0 ? "," : "") + values.subarray(i, i + BATCH).join();
  }
  yield "]}\n";
}

function* rows({ accept, reject }: Acs): Iterable<Row[]> {
  for (let first = 0; first < accept.length; first += BATCH) {
    const batch = accept.subarray(first, first + BATCH);
    yield Array.from(batch, (score, i) => ({ index: first + i, accept: score, reject: reject[first + i] }));
  }
}

/** JSON holds the two lists, as the engine gives them. The other formats have a row for each post. */
export async function writeScores(out: string | undefined, scores: Acs): Promise<void> {
  if (out === undefined || out === "-") return pipeline(json(scores), process.stdout, { end: false });
  if (extname(out).toLowerCase() === ".json") return writeAtomically(out, json(scores));
  if (isSafetensors(out)) {
    const tensors = Object.entries(scores).map(([name, data]) => [name, { data, dims: [data.length] }]);
    return writeSafetensors(out, { weights: Object.fromEntries(tensors), metadata: {} });
  }
  await writeRows(out, rows(scores));
}

/** Refuses an output that cannot be written, or is the graph's own file. */
export function checkScoresOutput(out: string | undefined, graph: string): Promise<void> {
  return out && isSafetensors(out) ? checkWritable(out, [graph]) : checkOutput(out, [graph]);
}
