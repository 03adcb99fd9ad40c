// Brings link sums back from the GPU. Scores need each job's totals, so those come first, from shaders/acs/totals.wgsl.
// Then the sums can be used as they arrive, and never pile up on the host.

import type { BufferId, Run } from "../../device/webgpu/protocol.js";
import type { Session } from "../../device/webgpu/session.js";
import type { Rows, SumJob, SumOptions, Totals } from "../backend.js";
import type { LinkModel } from "../link-models.js";
import { kernelOf } from "./kernels.js";
import type { Part } from "./pages.js";
import { tableOf } from "./tasks.js";

/** As in shaders/acs/totals.wgsl. */
const RUN = 128;

/** One buffer of sums: the heads that it holds, in order. */
export interface SumBuffer {
  buffer: BufferId;
  words: number;
  heads: { job: SumJob; part: Part }[];
}

function countRuns(part: Part): number {
  return Math.ceil(part.count / RUN);
}

function* rowsIn(
  heads: SumBuffer["heads"],
  sums: Float32Array,
  offset: number,
  totals: Map<SumJob, Totals>,
): Iterable<Rows> {
  for (const { job, part } of heads) {
    const from = Math.max(part.sums, offset);
    const to = Math.min(part.sums + 3 * part.count, offset + sums.length);
    if (from >= to) continue;
    const first = part.first + (from - part.sums) / 3;
    yield { job, first, count: (to - from) / 3, sums, at: from - offset, totals: totals.get(job) };
  }
}

/** Gives the runs that must follow the sums', and what then delivers the rows. */
export async function planReadback(
  session: Session,
  model: LinkModel,
  buffers: readonly SumBuffer[],
): Promise<{ runs: Run[]; deliverTo(options: SumOptions): Promise<void> }> {
  const all = buffers.flatMap(({ heads }) => heads);
  const subtotals = new Float32Array(all.reduce((sum, { part }) => sum + 2 * countRuns(part), 0));
  const out = session.create(subtotals.length);
  const runs: Run[] = [];
  let next = 0;
  for (const { buffer, heads } of buffers) {
    const tasks = heads.map(({ part }) => {
      next += countRuns(part);
      return { heads: part, tails: part, partial: next - countRuns(part) };
    });
    const table = await tableOf(session, kernelOf("totals", model), tasks, (task) => countRuns(task.heads));
    runs.push(table.run([undefined, undefined, buffer, out], 20 * RUN));
  }

  async function deliverTo({ deliver }: SumOptions): Promise<void> {
    await session.download(out, [subtotals]);
    const totals = new Map<SumJob, Totals>();
    let at = 0;
    for (const { job, part } of all) {
      const own = totals.get(job) ?? { level: 0, link: 0 };
      totals.set(job, own);
      for (const end = at + 2 * countRuns(part); at < end; at += 2) {
        own.level += subtotals[at];
        own.link += subtotals[at + 1];
      }
    }
    for (const { buffer, words, heads } of buffers) {
      let offset = 0;
      await session.stream(buffer, words, async (chunk, length) => {
        await deliver(rowsIn(heads, new Float32Array(chunk, 0, length), offset, totals));
        offset += length;
      });
    }
  }
  return { runs, deliverTo };
}
