import type { BufferId, Run } from "../../device/webgpu/protocol.js";
import type { Session } from "../../device/webgpu/session.js";
import type { Kernel } from "./kernels.js";
import type { Part } from "./pages.js";

/** What tails are to their heads, numbered as in shaders/acs/tasks.wgsl. */
export const ROLES = { accept: 0, reject: 1, pool: 2, heads: 3 };

export interface Task {
  heads: Part;
  tails: Part;
  role?: number;
  span?: number;
  partial?: number;
}

const TASK_WORDS = 17;

/** Tasks on the GPU, ready for any number of runs of a kernel. */
export interface Table {
  run(buffers: (BufferId | undefined)[], threadCost: number, ...args: number[]): Run;
}

function writePart(words: Uint32Array, at: number, part: Part, out: number): void {
  words[at] = part.at;
  words[at + 1] = part.count;
  words[at + 2] = part.terms;
  words[at + 3] = part.first;
  words[at + 4] = out;
  words[at + 5] = part.prefix;
}

/** Uploads tasks. `threadsOf` says how many threads one takes, which is rounded up to whole workgroups. */
export async function tableOf<Each extends Task>(
  session: Session,
  kernel: Kernel,
  tasks: readonly Each[],
  threadsOf: (task: Each) => number,
): Promise<Table> {
  const words = new Uint32Array(tasks.length * TASK_WORDS);
  let groups = 0;
  let at = 0;
  for (const task of tasks) {
    groups += Math.ceil(threadsOf(task) / kernel.lanes);
    words[at] = groups;
    words[at + 1] = task.heads.dim;
    writePart(words, at + 2, task.heads, task.heads.sums);
    writePart(words, at + 8, task.tails, task.tails.keys);
    words[at + 14] = task.role ?? 0;
    words[at + 15] = task.span ?? 0;
    words[at + 16] = task.partial ?? 0;
    at += TASK_WORDS;
  }
  const table = await session.upload([words]);
  return {
    run: (buffers, threadCost, ...args) => {
      return { kernel, table, tasks: tasks.length, buffers, groups, groupCost: threadCost * kernel.lanes, args };
    },
  };
}

export function most<Each>(items: readonly Each[], measure: (item: Each) => number): number {
  return items.reduce((largest, item) => Math.max(largest, measure(item)), 0);
}

/** Roughly the instructions that lowering one coordinate of a post takes. */
export function loweringCost({ model }: Kernel, dim: number): number {
  return model === "tucker" || model === "transd" ? 40 + 32 * dim : 40;
}
