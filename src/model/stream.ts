import { indexOfLargest } from "../base/lists.js";
import { byStance } from "../evaluation/metrics.js";
import { PREMISE_PROBABILITY, type Task } from "../evaluation/tasks.js";
import { toRow } from "../posts/rows.js";
import { type Row, STANCES, type Stance } from "../posts/types.js";
import type { Evidence, Scorer, Verdict } from "../systems/system.js";
import type { ClaimedPost } from "./input.js";
import type { Journal } from "./journal.js";

/** Chunks grow or shrink to take a second or two: long enough to fill batches, short enough to lose little to a kill. */
const CHUNK = { least: 64, most: 4096, quickMs: 1000, slowMs: 4000 };
/** In a chunk. Each holds a vector of several kilobytes, however many claims it meets. */
const MOST_TEXTS = 2048;

/** A premise model gives the three `premise` columns in place of `stance`, `probabilities` and `model`. */
export interface Prediction extends Row {
  id: string;
  claim: string;
  text: string;
  stance: Stance;
  probabilities: Record<Stance, number>;
  evidence?: Evidence[];
  emotion?: string;
  model: string;
  premise?: boolean;
  premise_probability?: number;
  premise_model?: string;
}

export interface StreamOptions {
  evidence: number;
  journal?: Journal;
  /** Told how many rows are done, from the point where an earlier run stopped. */
  onDone?(rows: number): void;
}

function toPrediction(post: ClaimedPost, given: Verdict, task?: Task): Prediction {
  const { probabilities, predicted = indexOfLargest(probabilities), evidence, columns } = given;
  const verdict =
    task === "premise"
      ? { premise: predicted === 0, [PREMISE_PROBABILITY]: probabilities[0] }
      : { stance: STANCES[predicted], probabilities: byStance(probabilities) };
  return toRow(post, { ...verdict, ...(evidence && { evidence }), ...columns }) as Prediction;
}

async function* chunksOf(
  pairs: AsyncIterable<ClaimedPost>,
  isFull: (rows: number, texts: number) => boolean,
): AsyncGenerator<ClaimedPost[]> {
  let chunk = [] as ClaimedPost[];
  let texts = 0;
  for await (const pair of pairs) {
    if (pair.text !== chunk.at(-1)?.text) texts++;
    if (!isFull(chunk.push(pair), texts)) continue;
    yield chunk;
    [chunk, texts] = [[], 0];
  }
  if (chunk.length > 0) yield chunk;
}

/** Rows in input order, a chunk at a time. The next chunk is encoded while one is handed on. */
export async function* streamPredictions(
  scorer: Scorer,
  pairs: AsyncIterable<ClaimedPost>,
  { evidence, journal, onDone }: StreamOptions,
): AsyncGenerator<Prediction[]> {
  const { needsWholeInput, score } = scorer;
  let size = CHUNK.least;
  let done = 0;
  let since = 0;

  async function start(chunk: ClaimedPost[]): Promise<() => Promise<Prediction[]>> {
    const recalled = (await journal?.recall(chunk)) ?? [];
    done += recalled.length;
    const rest = chunk.slice(recalled.length);
    if (rest.length > 0 && since === 0) {
      since = performance.now();
      onDone?.(done);
    }
    const scoring = rest.length > 0 ? score(rest, evidence) : Promise.resolve([]);
    scoring.catch(() => {}); // It is awaited below, unless an earlier chunk has failed.
    return async () => {
      const scored = await scoring;
      if (scored.length > 0) {
        await journal?.append(rest, scored);
        const took = performance.now() - since;
        if (took < CHUNK.quickMs) size = Math.min(CHUNK.most, size * 2);
        if (took > CHUNK.slowMs) size = Math.max(CHUNK.least, size / 2);
        since = performance.now();
        done += scored.length;
        onDone?.(done);
      }
      return [...recalled, ...scored].map((verdict, at) => toPrediction(chunk[at], verdict, scorer.task));
    };
  }

  let finishPrevious: (() => Promise<Prediction[]>) | undefined;
  const isFull = (rows: number, texts: number): boolean => !needsWholeInput && (rows >= size || texts >= MOST_TEXTS);
  for await (const chunk of chunksOf(pairs, isFull)) {
    const finish = await start(chunk);
    if (finishPrevious) yield await finishPrevious();
    finishPrevious = finish;
  }
  if (finishPrevious) yield await finishPrevious();
}
