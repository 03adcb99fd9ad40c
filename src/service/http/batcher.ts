// Requests that arrive together share calls to the model.
import type { ClaimedPost } from "../../model/input.js";
import type { Prediction } from "../../model/stream.js";

/** With a second batch under way, the encoders have work while the first is answered. */
const BATCHES_AT_ONCE = 2;
/** A larger batch is hardly faster on a processor, and keeps the next request waiting longer. */
const MOST_BATCH_ROWS = 128;
/** Keeps a post with a few claims in one piece. */
const LEAST_SHARE = 8;

export type Label = (pairs: ClaimedPost[], evidence: number) => Promise<Prediction[]>;
export type Batcher = (pairs: ClaimedPost[], evidence: number, signal: AbortSignal) => Promise<Prediction[]>;

interface Waiter {
  pairs: ClaimedPost[];
  evidence: number;
  rows: Prediction[];
  /** How many of the pairs have gone into batches, and how many have come out. */
  taken: number;
  done: number;
  resolve(rows: Prediction[]): void;
  reject(error: unknown): void;
}

interface Piece {
  waiter: Waiter;
  from: number;
  to: number;
}

/** With `alone`, each request is a batch, for a model whose rows depend on the posts around them. */
export function batcher(label: Label, alone: boolean): Batcher {
  const waiting = new Set<Waiter>();
  let batches = 0;
  let rowsRunning = 0;
  let planned = false;

  /** Requests get equal shares and then go to the back, so that a large one holds up no small one. */
  function nextBatch(): Piece[] {
    const [first] = waiting;
    const mates = alone ? [first] : [...waiting].filter(({ evidence }) => evidence === first.evidence);
    const rows = mates.reduce((sum, { pairs, taken }) => sum + pairs.length - taken, 0);
    // Batches of like size end in turn. One that took every client would leave the encoders idle at its end.
    const size = alone ? rows : Math.min(MOST_BATCH_ROWS, Math.ceil((rows + rowsRunning) / BATCHES_AT_ONCE));
    const pieces: Piece[] = [];
    let room = size;
    for (const [at, waiter] of mates.entries()) {
      if (room <= 0) break;
      const from = waiter.taken;
      waiter.taken = Math.min(waiter.pairs.length, from + Math.max(LEAST_SHARE, Math.ceil(room / (mates.length - at))));
      room -= waiter.taken - from;
      pieces.push({ waiter, from, to: waiter.taken });
      waiting.delete(waiter);
      if (waiter.taken < waiter.pairs.length) waiting.add(waiter);
    }
    return pieces;
  }

  async function run(pieces: Piece[]): Promise<void> {
    const pairs = pieces.flatMap(({ waiter, from, to }) => waiter.pairs.slice(from, to));
    rowsRunning += pairs.length;
    try {
      const rows = await label(pairs, pieces[0].waiter.evidence).finally(() => {
        rowsRunning -= pairs.length;
      });
      let next = 0;
      for (const { waiter, from, to } of pieces) {
        for (let at = from; at < to; at++) waiter.rows[at] = rows[next++];
        waiter.done += to - from;
        if (waiter.done === waiter.pairs.length) waiter.resolve(waiter.rows);
      }
    } catch (error) {
      if (pieces.length === 1) return pieces[0].waiter.reject(error);
      // One client's post must not fail the others'.
      await Promise.all(pieces.map((piece) => run([piece])));
    }
  }

  /** Waits a turn of the event loop, in which all requests that have arrived are read. */
  function plan(): void {
    if (planned) return;
    planned = true;
    setImmediate(() => {
      planned = false;
      for (; batches < BATCHES_AT_ONCE && waiting.size > 0; batches++) {
        run(nextBatch()).then(() => {
          batches--;
          plan();
        });
      }
    });
  }

  return (pairs, evidence, signal) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      if (pairs.length === 0) return resolve([]);
      const drop = (error: unknown): void => {
        waiting.delete(waiter);
        reject(error);
      };
      const waiter: Waiter = {
        pairs,
        evidence,
        rows: new Array(pairs.length),
        taken: 0,
        done: 0,
        resolve,
        reject: drop,
      };
      signal.addEventListener("abort", () => drop(signal.reason));
      waiting.add(waiter);
      plan();
    });
}
