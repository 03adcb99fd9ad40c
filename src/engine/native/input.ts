import { InputError } from "../../base/errors.js";
import { copyInSlices, meter, SLICE, type Steps } from "../../base/pace.js";
import type { Input } from "../../device/addon.js";
import { preferHugePages } from "../../device/prefault.js";
import { CHAINS, type SumJob } from "../backend.js";
import { checkGraphShape, checkLinksShape, magnitudeLimit } from "../check.js";
import { LINK_MODELS } from "../link-models.js";
import type { FixedGraph, Links, Space } from "../types.js";

type Numbers = Float32Array | Uint8Array;

/**
 * Writes jobs for the addon. Two flat lists cost a fraction of what reading objects through Node-API does. The addon
 * trusts the arrays' lengths, which may have changed since the call began, so shapes are checked again.
 */
export class InputWriter {
  readonly #words: number[] = [];
  readonly #arrays: Numbers[] = [];
  /** Those of the arrays that are the caller's, with their lengths when they were written. */
  readonly #borrowed = new Map<Numbers, number>();

  /** `held` says that the graph is a prepared one, whose arrays are the engine's. */
  graph(graph: FixedGraph, held: boolean): this {
    checkGraphShape(graph);
    this.#space(graph, held);
    this.#add([graph.agree, graph.disagree, graph.known, graph.knownStances], held);
    this.#words.push(graph.pool ? 1 : 0);
    if (graph.pool) this.#add([graph.pool], held);
    return this;
  }

  sumJob(job: SumJob, held: boolean): this {
    this.graph(job.graph, held);
    this.#add([job.heads], false);
    this.#words.push(CHAINS.indexOf(job.chain), job.method === "sorted" ? 1 : 0, magnitudeLimit(job.graph));
    return this;
  }

  links(links: Links, k?: { value: number }): this {
    checkLinksShape(links, k);
    this.#space(links, false);
    this.#add([links.relation, links.heads, links.tails], false);
    return this;
  }

  /** The input with the caller's own arrays, for work that is done at once. */
  inPlace(): Input {
    this.#checkLengths();
    return [new Uint32Array(this.#words), this.#arrays];
  }

  /**
   * The input with copies, for other threads. A buffer that is transferred away may be freed or overwritten by its new
   * owner, and Node-API cannot hold on to its memory.
   */
  *copied(): Steps<Input> {
    this.#checkLengths();
    const wordsOf = (array: Numbers, length: number): number => Math.ceil((length * array.BYTES_PER_ELEMENT) / 4);
    let words = 0;
    for (const [array, length] of this.#borrowed) words += wordsOf(array, length);
    const all = new Float32Array(words);
    preferHugePages(all);
    const copies = new Map<Numbers, Numbers>();
    const due = meter();
    let at = 0;
    for (const [array, length] of this.#borrowed) {
      const copy = new (array.BYTES_PER_ELEMENT === 1 ? Uint8Array : Float32Array)(all.buffer, 4 * at, length);
      copies.set(array, copy);
      at += wordsOf(array, length);
      if (length <= SLICE) copy.set(array);
      else yield* copyInSlices(array, copy);
      if (due(length / 4)) yield;
    }
    return [new Uint32Array(this.#words), this.#arrays.map((array) => copies.get(array) ?? array)];
  }

  #checkLengths(): void {
    for (const [array, length] of this.#borrowed) {
      if (array.length !== length) throw new InputError("An array was detached or resized.");
    }
  }

  #space({ model, dim, core }: Space, held: boolean): void {
    this.#words.push(LINK_MODELS.indexOf(model), dim);
    if (model === "tucker" && core) this.#add([core], held);
  }

  #add(arrays: Numbers[], held: boolean): void {
    for (const array of arrays) {
      this.#arrays.push(array);
      if (!held) this.#borrowed.set(array, array.length);
    }
  }
}
