import type { LinkModel } from "./link-models.js";

export const BACKENDS = ["webgpu", "native", "js"] as const;
export type BackendName = (typeof BACKENDS)[number];

/** `tiled` visits every pair. `sorted` gives the same sums in O(n log n). */
export const METHODS = ["tiled", "sorted"] as const;
export type Method = (typeof METHODS)[number];

export interface EngineOptions {
  /** Default `auto`: the fastest right way for each call. */
  backend?: BackendName | "auto";
  /** Threads of the native back end. Default: all cores. */
  threads?: number;
  /** Told when `auto` falls back to a slower way: each thing once, however many engines share this function. */
  onWarning?: (message: string) => void;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Called with the share of the work done, rising to 1. */
  onProgress?: (done: number) => void;
}

export interface AcsOptions extends CallOptions {
  method?: Method | "auto";
}

/** A link model with its size. */
export interface Space {
  model: LinkModel;
  dim: number;
  /** TuckER's dim³ numbers, row-major. */
  core?: Float32Array;
}

/** The part of a claim's graph that stays the same from batch to batch. Embeddings are flat, a post after a post. */
export interface FixedGraph extends Space {
  agree: Float32Array;
  disagree: Float32Array;
  known: Float32Array;
  /** One for each known post: 0 Accept, 1 Reject. */
  knownStances: Uint8Array;
  /** Two or more posts that chains pass through, instead of the batch of unknown posts. */
  pool?: Float32Array;
  /** The longest chain, L. */
  maxChain: number;
}

export interface Graph extends FixedGraph {
  unknown: Float32Array;
}

/** ACS* for both stances, a number for each unknown post. */
export interface Acs {
  accept: Float64Array;
  reject: Float64Array;
}

export interface Links extends Space {
  relation: Float32Array;
  heads: Float32Array;
  tails: Float32Array;
}

/** k entries for each head, best first. Ties go to the lower index. */
export interface TopK {
  indices: Uint32Array;
  scores: Float32Array;
}

export interface PreparedGraph {
  acs(unknown: Float32Array, options?: AcsOptions): Promise<Acs>;
  /** Frees the graph's memory now. Otherwise it is freed when this object is collected or the engine closes. */
  close(): void;
}

export interface Engine {
  /** The back end in use. Under `auto`, the one that ran the latest call. */
  readonly backend: BackendName;
  /** Why `auto` is slower than it could be, and how to mend that. The engine prints nothing. */
  readonly warnings: readonly string[];
  acs(graph: Graph, options?: AcsOptions): Promise<Acs>;
  acsMany(graphs: readonly Graph[], options?: AcsOptions): Promise<Acs[]>;
  prepare(graph: FixedGraph, options?: AcsOptions): Promise<PreparedGraph>;
  /** Link scores, heads × tails, row-major. */
  score(links: Links, options?: CallOptions): Promise<Float32Array>;
  topK(links: Links, k: number, options?: CallOptions): Promise<TopK>;
  /** Waits for the calls in hand, then frees threads and devices. */
  close(): Promise<void>;
}
