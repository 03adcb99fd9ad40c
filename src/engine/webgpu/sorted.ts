// Plans the sorted method: keys.wgsl and merge.wgsl sort the tails, scan.wgsl sums them, and search.wgsl finds heads.

import type { BufferId, Run } from "../../device/webgpu/protocol.js";
import type { Session } from "../../device/webgpu/session.js";
import type { LinkModel } from "../link-models.js";
import { kernelOf } from "./kernels.js";
import type { Page, Part } from "./pages.js";
import { loweringCost, most, ROLES, type Task, tableOf } from "./tasks.js";

/** As in shaders/acs/columns.wgsl. */
const BLOCK = 8;
const FAN = 32;

/** Keys that a search may roam at once and still find in a large GPU's cache. */
const CACHED_KEYS = 1 << 21;
/** From this many posts on, searching in sorted order saves more than its extra pass costs. */
const WORTH_ORDER = 1 << 12;

function countColumns(model: LinkModel, part: Part): number {
  return model === "transd" ? 2 * part.dim : part.dim;
}

function countBlocks(part: Part): number {
  return Math.ceil(part.count / BLOCK);
}

/** The last entry of a level of a part's prefix tree, or 0 above its top. */
function lastEntry(part: Part, level: number): number {
  return Math.floor(countBlocks(part) / FAN ** level);
}

/** Makes a page's sorted keys and prefix sums for some of its parts, and gives the runs that fill them. */
export async function sortRuns(session: Session, model: LinkModel, page: Page, parts: readonly Part[]): Promise<Run[]> {
  const columnsOf = (part: Part): number => countColumns(model, part);
  let keyCount = 0;
  let entryCount = 0;
  for (const part of parts) {
    part.keys = keyCount;
    part.prefix = entryCount;
    keyCount += columnsOf(part) * countBlocks(part) * BLOCK;
    for (let level = 0; lastEntry(part, level) > 0; level++)
      entryCount += columnsOf(part) * (lastEntry(part, level) + 1);
  }
  const tasks = parts.map((part): Task => ({ heads: part, tails: part }));
  const allBlocks = ({ tails }: Task): number => columnsOf(tails) * countBlocks(tails);
  const longest = most(parts, (part) => part.count);

  let keys = session.create(keyCount);
  const lower = kernelOf("keys", model);
  const lowerCost =
    BLOCK *
    loweringCost(
      lower,
      most(parts, (part) => part.dim),
    );
  const runs = [(await tableOf(session, lower, tasks, allBlocks)).run([page.buffer, undefined, keys], lowerCost)];

  // A dot product needs only the total, which does not depend on the order.
  if (model !== "tucker" && longest > BLOCK) {
    const merge = await tableOf(session, kernelOf("merge", model), tasks, allBlocks);
    let other = session.create(keyCount);
    for (let width = BLOCK; width < longest; width *= 2) {
      runs.push(merge.run([undefined, undefined, other, keys], 300 + 30 * Math.log2(width), width));
      [keys, other] = [other, keys];
    }
  }

  const prefixes = session.create(4 * entryCount);
  for (let level = 0; ; level++) {
    const tall = tasks.filter(({ tails }) => lastEntry(tails, level) > 0);
    if (tall.length === 0) break;
    const groupsOf = ({ tails }: Task): number => columnsOf(tails) * (lastEntry(tails, level + 1) + 1);
    const scan = await tableOf(session, kernelOf("scan", model), tall, groupsOf);
    runs.push(scan.run([page.buffer, undefined, prefixes, keys], FAN * (level === 0 ? 50 * BLOCK : 50), level));
  }
  page.sorted = { keys, prefixes, keyCount };
  return runs;
}

/** The runs for tasks that share their pages, and no heads. The tails' page must be sorted. */
export async function searchRuns(
  session: Session,
  model: LinkModel,
  tasks: readonly Task[],
  sums: BufferId,
): Promise<Run[]> {
  const { heads, tails, role } = tasks[0];
  const { keys, prefixes, keyCount } = tails.page.sorted as NonNullable<Page["sorted"]>;
  const dim = most(tasks, (task) => task.heads.dim);
  const longest = most(tasks, (task) => task.tails.count);
  const searchCost = 2 * (300 + 100 * Math.log2(longest));
  const buffers = [undefined, heads.page.buffer, sums, keys, prefixes];
  const runs: Run[] = [];

  const sameKeys = role === ROLES.heads && heads.page === tails.page && model !== "rotate" && model !== "tucker";
  const inOrder = sameKeys && longest >= WORTH_ORDER;
  if (inOrder) {
    const keySums = session.create(keyCount);
    const keysOf = ({ tails }: Task): number => countColumns(model, tails) * tails.count;
    const table = await tableOf(session, kernelOf("search-own", model), tasks, keysOf);
    runs.push(table.run([undefined, heads.page.buffer, keySums, keys, prefixes], searchCost));
    buffers.push(keySums);
  }

  const kernel = kernelOf(inOrder ? "look-up" : "search", model);
  const table = await tableOf(session, kernel, tasks, (task) => task.heads.count);
  const step = Math.min(dim, 32, Math.ceil(CACHED_KEYS / longest));
  for (let k = 0; k < dim; k += step) {
    runs.push(table.run(buffers, step * (2 * loweringCost(kernel, dim) + searchCost), k, k + step));
  }
  return runs;
}
