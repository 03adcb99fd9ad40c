// Plans the tiled method: shaders/tiled.wgsl leaves a partial sum for each head and span, and gather.wgsl adds them.
import { type LinkModel, postWidth } from "../link-models.js";
import { type Kernel, kernelOf } from "./kernels.js";
import { slicePart } from "./pages.js";
import type { BufferId, Run } from "./protocol.js";
import type { Session } from "./session.js";
import { loweringCost, most, type Task, tableOf } from "./tasks.js";

type Planned = Required<Task>;

/** Workgroups that fill the largest GPUs. With fewer heads than that takes, tails are cut finer. */
const FULL_GROUPS = 2048;
/** Coordinates of tails a workgroup. More would leave the GPU half idle for long at the end of each dispatch. */
const MOST_SPAN_NUMBERS = 1 << 15;
const MOST_PARTIALS = 1 << 24;

function pickKernel(session: Session, model: LinkModel, tasks: readonly Task[]): Kernel {
  const heads = tasks.reduce((sum, task) => sum + task.heads.count, 0);
  const large = !session.adapter.software && heads / tasks.length >= 2048;
  if (large && process.env.TUNE) {
    const [l, r] = process.env.TUNE.split(",").map(Number);
    return kernelOf("tiled", model, l, r);
  }
  return large ? kernelOf("tiled", model, 128, 8) : kernelOf("tiled", model, 64, 2);
}

function countSpans({ tails, span }: Planned): number {
  return Math.ceil(tails.count / span);
}

/** Cuts tasks by heads into rounds whose partial sums fit one buffer. */
function planRounds(session: Session, kernel: Kernel, tasks: readonly Task[]): { rounds: Planned[][]; size: number } {
  const block = kernel.lanes * kernel.rows;
  const visits = tasks.reduce((sum, { heads, tails }) => sum + Math.ceil(heads.count / block) * tails.count, 0);
  const room = Math.min(MOST_PARTIALS, session.mostWords / 2);
  const rounds: Planned[][] = [[]];
  let used = 0;
  let size = 0;
  for (const { heads, tails, role = 0 } of tasks) {
    const wanted = Math.min(visits / FULL_GROUPS, (Number(process.env.SPAN) || MOST_SPAN_NUMBERS) / heads.dim);
    const span = kernel.lanes * Math.ceil(wanted / kernel.lanes);
    const spans = Math.ceil(tails.count / span);
    const fit = Math.floor(room / spans);
    const height = fit > block ? fit - (fit % block) : fit;
    for (let from = 0; from < heads.count; from += height) {
      const some = heads.count <= height ? heads : slicePart(heads, postWidth(kernel.model, heads.dim), from, height);
      if (used + some.count * spans > room) {
        rounds.push([]);
        used = 0;
      }
      rounds[rounds.length - 1].push({ heads: some, tails, role, span, partial: used });
      used += some.count * spans;
      size = Math.max(size, used);
    }
  }
  return { rounds, size };
}

/** The runs for tasks that share their pages, and no heads. `partials` gives a buffer of at least so many words. */
export async function tiledRuns(
  session: Session,
  model: LinkModel,
  tasks: readonly Task[],
  sums: BufferId,
  partialsOf: (words: number) => BufferId,
): Promise<Run[]> {
  const kernel = pickKernel(session, model, tasks);
  const { rounds, size } = planRounds(session, kernel, tasks);
  const partials = partialsOf(2 * size);
  const pages = [tasks[0].tails.page.buffer, tasks[0].heads.page.buffer];
  const threadsOf = (task: Planned): number =>
    Math.ceil(task.heads.count / (kernel.lanes * kernel.rows)) * countSpans(task) * kernel.lanes;
  const costOf = ({ tails: { dim, count }, span }: Planned): number =>
    kernel.rows * Math.max(4, dim) * (6 * Math.min(span, count) + 2 * loweringCost(kernel, dim));
  const runs: Run[] = [];
  for (const round of rounds) {
    const tiled = await tableOf(session, kernel, round, threadsOf);
    const gather = await tableOf(session, kernelOf("gather", model), round, (task) => task.heads.count);
    runs.push(
      tiled.run([...pages, partials], most(round, costOf)),
      gather.run([undefined, undefined, sums, partials], 100 + 20 * most(round, countSpans)),
    );
  }
  return runs;
}
