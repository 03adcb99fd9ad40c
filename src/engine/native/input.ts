import type { Input } from "../../device/addon.js";
import { CHAINS, type SumJob } from "../backend.js";
import { magnitudeLimit } from "../check.js";
import { LINK_MODELS } from "../link-models.js";
import type { FixedGraph, Links, Space } from "../types.js";

/** Writes jobs for the addon. Two flat lists cost a fraction of what reading objects through Node-API does. */
export class InputWriter {
  readonly #words: number[] = [];
  readonly #arrays: ArrayBufferView[] = [];

  graph(graph: FixedGraph): this {
    this.#space(graph);
    this.#arrays.push(graph.agree, graph.disagree, graph.known, graph.knownStances);
    this.#words.push(graph.pool ? 1 : 0);
    if (graph.pool) this.#arrays.push(graph.pool);
    return this;
  }

  sumJob(job: SumJob): this {
    this.graph(job.graph);
    this.#arrays.push(job.heads);
    this.#words.push(CHAINS.indexOf(job.chain), job.method === "sorted" ? 1 : 0, magnitudeLimit(job.graph));
    return this;
  }

  links(links: Links): this {
    this.#space(links);
    this.#arrays.push(links.relation, links.heads, links.tails);
    return this;
  }

  finish(): Input {
    return [new Uint32Array(this.#words), this.#arrays];
  }

  #space({ model, dim, core }: Space): void {
    this.#words.push(LINK_MODELS.indexOf(model), dim);
    if (model === "tucker" && core) this.#arrays.push(core);
  }
}
