// Link sums on the GPU: lay the posts out in pages, run every pair of a head page and a tail page, read the sums back.
import { countHeads, countPosts, type SumJob } from "../backend.js";
import { type LinkModel, postWidth } from "../link-models.js";
import { inSlices, meter, pace, SLICE, type Steps } from "../pace.js";
import type { FixedGraph } from "../types.js";
import { type Page, Pages, type Part } from "./pages.js";
import type { BufferId, Run } from "./protocol.js";
import { screen } from "./screen.js";
import type { Session } from "./session.js";
import { searchRuns, sortRuns } from "./sorted.js";
import { groupBy, ROLES, type Task } from "./tasks.js";
import { termsOf } from "./terms.js";
import { tiledRuns } from "./tiled.js";

/** A graph's tails, laid out in pages. */
export interface GraphParts {
  terms: Float32Array;
  accept: Part[];
  reject: Part[];
  pool: Part[];
}

interface Placed {
  job: SumJob;
  out: Float32Array;
}

interface SumTask extends Task {
  role: number;
  sorted: boolean;
}

/** Planning holds the event loop, and pages take the GPU's memory, so a submission has limits. */
const MOST_JOBS = 4096;
const MOST_PAGES = 2;
/** A great many heads visit this few tails sooner than they search them, so even the sorted method visits them. */
const FEW_TAILS = 512;

function addPosts(pages: Pages, graph: FixedGraph, terms: Float32Array, posts: Float32Array): Part[] {
  return pages.add(graph, terms, posts, Math.max(3, postWidth(graph.model, graph.dim)));
}

/** Known posts with the Accept ones first, and how many numbers those take. */
function* byStance({ model, dim, known, knownStances }: FixedGraph): Steps<[Float32Array, number]> {
  const width = postWidth(model, dim);
  const posts = new Float32Array(known.length);
  let [front, back] = [0, known.length];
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
  return [parts, pages.all.flatMap(({ buffer, sorted }) => [buffer, ...Object.values(sorted ?? {})])];
}

/** Jobs of one model, as one submission. */
class Submission {
  readonly #session: Session;
  readonly #pages: Pages;
  readonly #tasks: SumTask[] = [];
  /** For each page of heads, the stretches of the result that its sums go to. */
  readonly #outs = new Map<Page, { arrays: Float32Array[]; words: number }>();

  constructor(session: Session) {
    this.#session = session;
    this.#pages = new Pages(session.mostWords);
  }

  /** Takes jobs from `first` on until it is full, and says where it stopped. */
  *take(jobs: readonly Placed[], first: number, held?: GraphParts): Steps<number> {
    const due = meter();
    let last: { graph: FixedGraph; parts: GraphParts } | undefined;
    let next = first;
    for (; next < Math.min(jobs.length, first + MOST_JOBS) && this.#pages.all.length <= MOST_PAGES; next++) {
      const { graph } = jobs[next].job;
      if (last?.graph !== graph) last = { graph, parts: held ?? (yield* layOutGraph(this.#pages, graph)) };
      this.#add(jobs[next], last.parts);
      if (due(graph.known.length + 2000)) yield;
    }
    return next;
  }

  #add({ job, out }: Placed, tails: GraphParts): void {
    // The pool's own job has its posts in the pages already.
    const isPool = job.heads === job.graph.pool && job.chain === "heads";
    const heads = isPool ? tails.pool : addPosts(this.#pages, job.graph, tails.terms, job.heads);
    const sets: [number, Part[]][] = [
      [ROLES.accept, tails.accept],
      [ROLES.reject, tails.reject],
    ];
    if (job.chain !== "none") sets.push([ROLES[job.chain], job.chain === "pool" ? tails.pool : heads]);
    for (const part of heads) {
      const outs = this.#outs.get(part.page) ?? { arrays: [], words: 0 };
      this.#outs.set(part.page, outs);
      const placed = { ...part, sums: outs.words };
      outs.arrays.push(out.subarray(3 * part.first, 3 * (part.first + part.count)));
      outs.words += 3 * part.count;
      for (const [role, parts] of sets) {
        for (const each of parts) {
          const few = each.count <= FEW_TAILS && part.count > FEW_TAILS * each.count;
          this.#tasks.push({ heads: placed, tails: each, role, sorted: job.method === "sorted" && !few });
        }
      }
    }
  }

  async run(model: LinkModel): Promise<void> {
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

    const sums = new Map([...this.#outs].map(([page, { words }]) => [page, session.create(words, true)]));
    // Within one group a head has one task, so no two threads add to the same sum.
    const groupOf = ({ heads, tails, role, sorted }: SumTask): string =>
      `${heads.page.buffer} ${tails.page.buffer} ${role} ${sorted}`;
    for (const tasks of groupBy(this.#tasks, groupOf).values()) {
      const out = sums.get(tasks[0].heads.page) as BufferId;
      const planned = tasks[0].sorted
        ? searchRuns(session, model, tasks, out)
        : tiledRuns(session, model, tasks, out, partialsOf);
      runs.push(...(await planned));
    }
    session.run(runs);
    await verdict;
    for (const [page, { arrays }] of this.#outs) await session.download(sums.get(page) as BufferId, arrays);
  }
}

export async function linkSums(session: Session, jobs: readonly SumJob[], held?: GraphParts): Promise<Float32Array> {
  const sums = new Float32Array(3 * countHeads(jobs));
  const placed: Placed[] = [];
  let at = 0;
  const place = (from: number, to: number): void => {
    for (const job of jobs.slice(from, to)) {
      const start = at;
      at += 3 * countPosts(job.graph, job.heads);
      placed.push({ job, out: sums.subarray(start, at) });
    }
  };
  await pace(inSlices(jobs.length, MOST_JOBS, place), session.signal);

  for (const [model, some] of groupBy(placed, ({ job }) => job.graph.model)) {
    for (let first = 0; first < some.length; ) {
      const submission = new Submission(session);
      const end = await pace(submission.take(some, first, held), session.signal);
      session.advance((end - first) / jobs.length);
      await submission.run(model);
      session.free();
      first = end;
    }
  }
  return sums;
}
