// Link sums on the GPU: lay the posts out in pages, run every pair of a head page and a tail page, read the sums back.

import { groupBy } from "../../base/lists.js";
import { inSlices, meter, pace, SLICE, type Steps } from "../../base/pace.js";
import type { BufferId, Run } from "../../device/webgpu/protocol.js";
import type { Session } from "../../device/webgpu/session.js";
import type { SumJob, SumOptions } from "../backend.js";
import { isPoolJob } from "../jobs.js";
import { type LinkModel, postWidth } from "../link-models.js";
import type { FixedGraph } from "../types.js";
import { type Page, Pages, type Part } from "./pages.js";
import { planReadback, type SumBuffer } from "./readback.js";
import { screen } from "./screen.js";
import { searchRuns, sortRuns } from "./sorted.js";
import { ROLES, type Task } from "./tasks.js";
import { termsOf } from "./terms.js";
import { tiledRuns } from "./tiled.js";

/** A graph's tails, laid out in pages. */
export interface GraphParts {
  terms: Float32Array;
  accept: Part[];
  reject: Part[];
  pool: Part[];
}

interface SumTask extends Task {
  role: number;
  sorted: boolean;
}

/** Planning holds the event loop, and pages take the GPU's memory, so a submission has limits. */
const MOST_JOBS = 2048;
const MOST_PAGES = 2;
/**
 * A great many heads visit this few tails sooner than they search them, so
 * even the sorted method visits them. TuckER has nothing to search.
 */
const FEW_TAILS = { hardware: 512, software: 64 };

function addPosts(pages: Pages, graph: FixedGraph, terms: Float32Array, posts: Float32Array): Part[] {
  return pages.add(graph, terms, posts, Math.max(3, postWidth(graph.model, graph.dim)));
}

/** Known posts with the Accept ones first, and how many numbers those take. */
function* byStance({ model, dim, known, knownStances }: FixedGraph): Steps<[Float32Array, number]> {
  const width = postWidth(model, dim);
  const posts = new Float32Array(known.length);
  let front = 0;
  let back = known.length;
  yield* inSlices(knownStances.length, Math.ceil(SLICE / width), (from, to) => {
    for (let i = from; i < to; i++) {
      if (knownStances[i] === 0) front += width;
      else back -= width;
      const at = knownStances[i] === 0 ? front - width : back;
      for (let k = 0; k < width; k++) posts[at + k] = known[i * width + k];
    }
  });
  return [posts, front];
}

function* layOutGraph(pages: Pages, graph: FixedGraph): Steps<GraphParts> {
  const terms = yield* termsOf(graph, [graph.agree, graph.disagree], graph.known);
  const [known, accepts] = yield* byStance(graph);
  return {
    terms,
    accept: addPosts(pages, graph, terms, known.subarray(0, accepts)),
    reject: addPosts(pages, graph, terms, known.subarray(accepts)),
    pool: graph.pool ? addPosts(pages, graph, terms, graph.pool) : [],
  };
}

async function sortAll(session: Session, model: LinkModel, parts: Iterable<Part>): Promise<Run[]> {
  const runs: Run[] = [];
  for (const [page, some] of groupBy([...parts], (part) => part.page)) {
    if (!page.sorted) runs.push(...(await sortRuns(session, model, page, some)));
  }
  return runs;
}

/** Uploads and sorts a graph's tails, and gives the buffers that must be kept for them. */
export async function holdGraph(session: Session, graph: FixedGraph): Promise<[GraphParts, BufferId[]]> {
  const pages = new Pages(session.mostWords);
  const parts = await pace(layOutGraph(pages, graph), session.signal);
  await pages.upload(session);
  session.run(await sortAll(session, graph.model, [...parts.accept, ...parts.reject, ...parts.pool]));
  await session.finish();
  return [
    parts,
    pages.all.flatMap(({ buffer, sorted }) => (sorted ? [buffer, sorted.keys, sorted.prefixes] : [buffer])),
  ];
}

/** Jobs of one model, as one submission. */
class Submission {
  readonly #session: Session;
  readonly #pages: Pages;
  readonly #tasks: SumTask[] = [];
  /** Each page of heads has a buffer of sums. */
  readonly #sums = new Map<Page, SumBuffer>();

  constructor(session: Session) {
    this.#session = session;
    this.#pages = new Pages(session.mostWords);
  }

  /** Takes jobs from `first` on until it is full, and says where it stopped. */
  *take(jobs: readonly SumJob[], first: number, held?: GraphParts): Steps<number> {
    const due = meter();
    let last: { graph: FixedGraph; parts: GraphParts } | undefined;
    let next = first;
    for (; next < Math.min(jobs.length, first + MOST_JOBS) && this.#pages.all.length <= MOST_PAGES; next++) {
      const { graph } = jobs[next];
      if (last?.graph !== graph) last = { graph, parts: held ?? (yield* layOutGraph(this.#pages, graph)) };
      this.#add(jobs[next], last.parts);
      if (due(graph.known.length + 2000)) yield;
    }
    return next;
  }

  #add(job: SumJob, tails: GraphParts): void {
    // The pool's own job has its posts in the pages already.
    const heads = isPoolJob(job) ? tails.pool : addPosts(this.#pages, job.graph, tails.terms, job.heads);
    const sets: [number, Part[]][] = [
      [ROLES.accept, tails.accept],
      [ROLES.reject, tails.reject],
    ];
    if (job.chain !== "none") sets.push([ROLES[job.chain], job.chain === "pool" ? tails.pool : heads]);
    const fewTails = this.#session.adapter.software ? FEW_TAILS.software : FEW_TAILS.hardware;
    for (const part of heads) {
      const sums = this.#sums.get(part.page) ?? { buffer: 0, words: 0, heads: [] };
      this.#sums.set(part.page, sums);
      const placed = { ...part, sums: sums.words };
      sums.heads.push({ job, part: placed });
      sums.words += 3 * part.count;
      for (const [role, parts] of sets) {
        for (const each of parts) {
          const few = job.graph.model !== "tucker" && each.count <= fewTails && part.count > fewTails * each.count;
          this.#tasks.push({ heads: placed, tails: each, role, sorted: job.method === "sorted" && !few });
        }
      }
    }
  }

  async run(model: LinkModel, options: SumOptions): Promise<void> {
    const session = this.#session;
    await this.#pages.upload(session);
    const { verdict } = await screen(session, model, this.#pages);
    const runs = await sortAll(
      session,
      model,
      new Set(this.#tasks.filter((task) => task.sorted).map((task) => task.tails)),
    );
    let partials = { words: 0, buffer: 0 };
    const partialsOf = (words: number): BufferId => {
      if (words > partials.words) partials = { words, buffer: session.create(words) };
      return partials.buffer;
    };

    for (const sums of this.#sums.values()) sums.buffer = session.create(sums.words, true);
    // Within one group a head has one task, so no two threads add to the same sum.
    const groupOf = ({ heads, tails, role, sorted }: SumTask): string =>
      `${heads.page.buffer} ${tails.page.buffer} ${role} ${sorted}`;
    for (const tasks of groupBy(this.#tasks, groupOf).values()) {
      const out = (this.#sums.get(tasks[0].heads.page) as SumBuffer).buffer;
      const planned = tasks[0].sorted
        ? searchRuns(session, model, tasks, out)
        : tiledRuns(session, model, tasks, out, partialsOf);
      runs.push(...(await planned));
    }
    const readback = await planReadback(session, model, [...this.#sums.values()]);
    session.run([...runs, ...readback.runs]);
    options.onWait?.();
    await verdict;
    await readback.deliverTo(options);
  }
}

export async function linkSums(
  session: Session,
  jobs: readonly SumJob[],
  options: SumOptions,
  held?: GraphParts,
): Promise<void> {
  for (const [model, some] of groupBy(jobs, (job) => job.graph.model)) {
    for (let first = 0; first < some.length; ) {
      const submission = new Submission(session);
      const end = await pace(submission.take(some, first, held), session.signal);
      session.advance((end - first) / jobs.length);
      await submission.run(model, options);
      session.free();
      first = end;
    }
  }
}
