// Plans the tiled method: shaders/acs/tiled.wgsl and mirrored.wgsl leave partial sums, and gather.wgsl adds them up.

import type { BufferId, Run } from "../../device/webgpu/protocol.js";
import type { Session } from "../../device/webgpu/session.js";
import { type LinkModel, postWidth } from "../link-models.js";
import { type Kernel, kernelOf } from "./kernels.js";
import { slicePart } from "./pages.js";
import { loweringCost, most, ROLES, type Task, tableOf } from "./tasks.js";

type Planned = Required<Task>;

/** Tasks for one kernel whose partial sums fit one buffer, and the tasks that gather those. */
interface Round {
  kernel: Kernel;
  visits: Planned[];
  gathers: Planned[];
  partials: number;
}

/** Workgroups that fill the largest GPUs. With fewer heads than that takes, tails are cut finer. */
const FULL_GROUPS = 2048;
/** Coordinates of tails a workgroup. More would leave the GPU half idle for long at the end of each dispatch. */
const MOST_SPAN_NUMBERS = 1 << 15;
const MOST_PARTIALS = 1 << 25;
/** A mirrored batch is cut into at least this many slabs. */
const SLABS = 8;
/** Slabs of fewer blocks take more in dispatches than mirroring saves. */
const LEAST_SLAB_BLOCKS = 4;

function pickKernel(session: Session, model: LinkModel, tasks: readonly Task[]): Kernel {
  const heads = tasks.reduce((sum, task) => sum + task.heads.count, 0);
  const large = !session.adapter.software && heads / tasks.length >= 2048;
  return large ? kernelOf("tiled", model, 128, 8) : kernelOf("tiled", model, 64, 2);
}

function blockOf({ lanes, rows }: Kernel): number {
  return lanes * rows;
}

function countSpans({ tails, span }: Planned): number {
  return Math.ceil(tails.count / span);
}

/** The tails a workgroup for tasks that run together, in whole tiles. */
function spanOf(kernel: Kernel, tasks: readonly Task[]): (dim: number) => number {
  const visits = tasks.reduce(
    (sum, { heads, tails }) => sum + Math.ceil(heads.count / blockOf(kernel)) * tails.count,
    0,
  );
  return (dim) => kernel.lanes * Math.ceil(Math.min(visits / FULL_GROUPS, MOST_SPAN_NUMBERS / dim) / kernel.lanes);
}

/** Cuts tasks by heads into rounds. */
function plainRounds(kernel: Kernel, tasks: readonly Task[], room: number): Round[] {
  const spanAt = spanOf(kernel, tasks);
  const rounds: Round[] = [];
  for (const { heads, tails, role = 0 } of tasks) {
    const span = spanAt(heads.dim);
    const spans = Math.ceil(tails.count / span);
    const fit = Math.floor(room / spans);
    const height = fit > blockOf(kernel) ? fit - (fit % blockOf(kernel)) : fit;
    for (let from = 0; from < heads.count; from += height) {
      const some = heads.count <= height ? heads : slicePart(heads, postWidth(kernel.model, heads.dim), from, height);
      let round = rounds.at(-1);
      if (!round || round.partials + some.count * spans > room) {
        const visits: Planned[] = [];
        round = { kernel, visits, gathers: visits, partials: 0 };
        rounds.push(round);
      }
      round.visits.push({ heads: some, tails, role, span, partial: round.partials });
      round.partials += some.count * spans;
    }
  }
  return rounds;
}

/**
 * Where links score the same both ways, cuts a batch's own chain into slabs. A slab meets the posts before it in a
 * mirrored round, which is added to `rounds`. What is left for the plain kernel is each slab with itself.
 */
function mirror(plain: Kernel, task: Task, room: number, rounds: Round[]): Task[] {
  const { heads, tails, role } = task;
  if (plain.model !== "transms" || role !== ROLES.heads || heads.page !== tails.page) return [task];
  const kernel = kernelOf("mirrored", plain.model, plain.lanes, plain.rows);
  const block = blockOf(kernel);
  const longest = spanOf(kernel, [task])(heads.dim);
  const partialsABlock = heads.count + block * Math.ceil(heads.count / longest);
  // Spans are shorter in a slab with few posts before it, but then it has about FULL_GROUPS workgroups at most.
  const height =
    block * Math.floor(Math.min(heads.count / (SLABS * block), (room - 2 * FULL_GROUPS * block) / partialsABlock));
  if (height < LEAST_SLAB_BLOCKS * block) return [task];

  const slabs: Task[] = [];
  for (let from = 0; from < heads.count; from += height) {
    const slab = slicePart(heads, heads.dim, from, height);
    const before = slicePart(heads, heads.dim, 0, from);
    slabs.push({ heads: slab, tails: slab, role });
    if (from === 0) continue;
    const byHead = {
      heads: slab,
      tails: before,
      role,
      span: spanOf(kernel, [{ heads: slab, tails: before }])(heads.dim),
      partial: 0,
    };
    const byTail = { heads: before, tails: slab, role, span: block, partial: countSpans(byHead) * slab.count };
    rounds.push({
      kernel,
      visits: [byHead],
      gathers: [byHead, byTail],
      partials: byTail.partial + countSpans(byTail) * from,
    });
  }
  return slabs;
}

/** The runs for tasks that share their pages, and no heads. `partialsOf` gives a buffer of at least so many words. */
export async function tiledRuns(
  session: Session,
  model: LinkModel,
  tasks: readonly Task[],
  sums: BufferId,
  partialsOf: (words: number) => BufferId,
): Promise<Run[]> {
  const plain = pickKernel(session, model, tasks);
  const room = Math.min(MOST_PARTIALS, session.mostWords / 2);
  const rounds: Round[] = [];
  const left = tasks.flatMap((task) => mirror(plain, task, room, rounds));
  rounds.push(...plainRounds(plain, left, room));

  const partials = partialsOf(2 * most(rounds, (round) => round.partials));
  const pages = [tasks[0].tails.page.buffer, tasks[0].heads.page.buffer];
  const threadsOf = (task: Planned): number =>
    Math.ceil(task.heads.count / blockOf(plain)) * countSpans(task) * plain.lanes;
  const costOf = ({ tails: { dim, count }, span }: Planned): number =>
    plain.rows * Math.max(4, dim) * (6 * Math.min(span, count) + 2 * loweringCost(plain, dim));
  const runs: Run[] = [];
  for (const { kernel, visits, gathers } of rounds) {
    const visit = await tableOf(session, kernel, visits, threadsOf);
    const gather = await tableOf(session, kernelOf("gather", model), gathers, (task) => task.heads.count);
    runs.push(
      visit.run([...pages, partials], most(visits, costOf)),
      gather.run([undefined, undefined, sums, partials], 100 + 20 * most(gathers, countSpans)),
    );
  }
  return runs;
}
