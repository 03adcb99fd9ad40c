// score and topK on the GPU. Tails are lowered once; heads go past them in slabs whose results fit a buffer.

import { pace } from "../../base/pace.js";
import { gpuFailure } from "../../device/webgpu/gpu.js";
import type { BufferId, Run } from "../../device/webgpu/protocol.js";
import type { Session } from "../../device/webgpu/session.js";
import { countPosts, emptyTopK } from "../backend.js";
import { postWidth } from "../link-models.js";
import type { Links, TopK } from "../types.js";
import { kernelOf } from "./kernels.js";
import { Pages, type Part, slicePart } from "./pages.js";
import { loweringCost, tableOf } from "./tasks.js";
import { termsOf } from "./terms.js";

/** As in shaders/acs/planes.wgsl. */
const PANEL = 16;
/** Threads that fill the largest GPUs. */
const FULL_THREADS = 1 << 18;
/** A slab's results are read back before the next starts, so they need not be larger than this. */
const MOST_RESULT_WORDS = 1 << 24;
/** Steps that one thread of topK takes in one dispatch, be they coordinates of tails or places in heaps. */
const THREAD_STEPS = 1 << 13;

interface Lowered {
  part: Part;
  buffer: BufferId;
}

/** What `visit` gets: a slab of heads and all the tails, with the runs that lower the heads. */
interface Slab {
  heads: Lowered;
  tails: Lowered[];
  runs: Run[];
}

/** Calls `visit` for each slab. `resultsAHead` says how many words of one buffer a head needs, given the tails. */
async function eachSlab(
  session: Session,
  links: Links,
  resultsAHead: (tails: Part[]) => number,
  visit: (slab: Slab) => Promise<void>,
): Promise<void> {
  const { model, dim } = links;
  const quads = Math.ceil(dim / 4);
  const [headWords, tailWords] = model === "transms" ? [12 * quads, 8 * quads] : [4 * quads, 4 * quads];
  const width = postWidth(model, dim);
  const terms = await pace(termsOf(links, [links.relation], links.tails), session.signal);
  const pages = new Pages(session.mostWords);
  const tailParts = pages.add(links, terms, links.tails, Math.max(width, tailWords));
  const headParts = pages.add(links, terms, links.heads, Math.max(width, headWords));
  await pages.upload(session);

  const cost = 4 * loweringCost(kernelOf("lower-tails", model), dim);
  const tails: Lowered[] = [];
  for (const part of tailParts) {
    const buffer = session.create(Math.ceil(part.count / PANEL) * PANEL * tailWords);
    const table = await tableOf(
      session,
      kernelOf("lower-tails", model),
      [{ heads: part, tails: part }],
      () => part.count,
    );
    session.run([table.run([part.page.buffer, undefined, buffer], quads * cost)]);
    tails.push({ part, buffer });
  }

  const height = Math.max(1, Math.floor(Math.min(session.mostWords, MOST_RESULT_WORDS) / resultsAHead(tailParts)));
  for (const whole of headParts) {
    for (let from = 0; from < whole.count; from += height) {
      const mark = session.mark();
      const part = slicePart(whole, width, from, height);
      const buffer = session.create(part.count * headWords);
      const task = { heads: part, tails: part };
      const table = await tableOf(session, kernelOf("lower-heads", model), [task], () => part.count * quads);
      session.advance(part.count / countPosts(links, links.heads));
      await visit({ heads: { part, buffer }, tails, runs: [table.run([undefined, part.page.buffer, buffer], cost)] });
      session.free(mark);
    }
  }
}

/** The tails that one thread takes, in whole panels. */
function spanOf(wanted: number, dim: number): number {
  return PANEL * Math.ceil(Math.min(wanted, THREAD_STEPS / Math.ceil(dim / 4)) / PANEL);
}

function spanCost(span: number, dim: number): number {
  return 4 * span * Math.max(4, dim);
}

export async function score(session: Session, links: Links): Promise<Float32Array> {
  const columns = countPosts(links, links.tails);
  const matrix = new Float32Array(countPosts(links, links.heads) * columns);
  await eachSlab(
    session,
    links,
    (tails) => tails[0].count,
    async ({ heads, tails, runs }) => {
      const { count: rows, first: firstRow } = heads.part;
      const out = session.create(rows * tails[0].part.count);
      for (const { part, buffer } of tails) {
        const span = spanOf((rows * part.count) / FULL_THREADS, links.dim);
        const task = { heads: heads.part, tails: part, span };
        const table = await tableOf(
          session,
          kernelOf("score", links.model),
          [task],
          () => rows * Math.ceil(part.count / span),
        );
        session.run([...runs.splice(0), table.run([buffer, heads.buffer, out], spanCost(span, links.dim + 16))]);
        const rowsAt = (row: number, length: number): Float32Array =>
          matrix.subarray((firstRow + row) * columns + part.first).subarray(0, length);
        const whole = tails.length === 1;
        await session.download(
          out,
          whole ? [rowsAt(0, rows * columns)] : Array.from({ length: rows }, (_, row) => rowsAt(row, part.count)),
        );
      }
    },
  );
  return matrix;
}

export async function topK(session: Session, links: Links, k: number): Promise<TopK> {
  if (2 * k > session.mostWords) throw gpuFailure(`a k of ${k} does not fit this adapter's largest buffer`);
  const { model, dim } = links;
  const best = await pace(emptyTopK(links, k), session.signal);
  await eachSlab(
    session,
    links,
    () => 2 * k,
    async ({ heads, tails, runs }) => {
      const { count: rows, first: firstRow } = heads.part;
      const fitting = Math.min(session.mostWords / (2 * k * rows), THREAD_STEPS / k);
      const heapsAHead = Math.max(
        1,
        Math.floor(Math.min(FULL_THREADS / rows, tails[0].part.count / (64 * k), fitting)),
      );
      const heaps = session.create(2 * k * rows * heapsAHead, true);
      const sift = 40 * Math.log2(2 * k);
      for (const { part, buffer } of tails) {
        const span = spanOf(part.count / heapsAHead, dim);
        const task = { heads: heads.part, tails: part, span };
        const table = await tableOf(session, kernelOf("top-k", model), [task], () => rows * heapsAHead);
        for (let first = 0; first < part.count; first += span * heapsAHead) {
          const cost = spanCost(span, dim) + Math.min(span, 4 * k) * sift;
          runs.push(table.run([buffer, heads.buffer, heaps], cost, k, heapsAHead, first));
        }
      }
      const results = session.create(2 * k * rows);
      const rank = await tableOf(
        session,
        kernelOf("rank", model),
        [{ heads: heads.part, tails: heads.part }],
        () => rows,
      );
      for (let done = 0; done < k; done += THREAD_STEPS) {
        const cost = Math.min(THREAD_STEPS, k * heapsAHead) * sift;
        runs.push(rank.run([undefined, undefined, heaps, results], cost, k, heapsAHead, done, THREAD_STEPS));
      }
      session.run(runs);
      const from = firstRow * k;
      const to = (firstRow + rows) * k;
      await session.download(results, [best.indices.subarray(from, to), best.scores.subarray(from, to)]);
    },
  );
  return best;
}
