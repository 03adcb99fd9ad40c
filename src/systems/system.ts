// What every stance system is to the rest of the project.

import { InputError } from "../base/errors.js";
import type { OnProgress } from "../base/progress.js";
import type { EngineOptions } from "../engine/types.js";
import type { Task } from "../evaluation/tasks.js";
import type { Files } from "../posts/read.js";
import type { Stance } from "../posts/types.js";
import type { Device, Placement } from "../tensor/backends/index.js";
import type { Precision } from "../tensor/program.js";
import type { Settings } from "./settings.js";

/** Where and how a system runs. None of it is stored in a model. */
export interface RunOptions extends EngineOptions {
  /** Where encoders run. Default `auto`: the CPU, and for a large job a GPU that is right and faster. */
  device?: Device | "auto";
  /** Of the matrices that do not learn. Default: `int8` on the CPU, and the fastest path's on a GPU. */
  precision?: Precision;
  /** A folder to keep encodings in, for later runs to reuse. */
  encodings?: string;
  /** CoNLL-U files with the parse of every post, for the systems that read syntax. */
  parses?: Files;
  onProgress?: OnProgress;
}

export interface Runtime extends RunOptions {
  /** As it was asked for. The placement has the one in use. */
  device: Device | "auto";
  placement?: Placement;
  threads: number;
}

export interface Query {
  /** Only for messages: no verdict depends on it. */
  id?: string;
  text: string;
  claim: string;
}

/** It has the label of one task, which `truthOf` gives as a number. */
export interface LabelledPost extends Query {
  id: string;
  stance?: Stance;
  premise?: boolean;
}

/** A known post that a post agrees with. */
export interface Evidence {
  id: string;
  claim: string;
  stance: Stance;
  /** The score of the agree link: higher is closer. */
  score: number;
  /** Only from a model that was trained with `keepText`. */
  text?: string;
}

export interface Verdict {
  /** In the order of the task's `LABELS`. */
  probabilities: number[];
  /** The place of the label to give. Default: the likeliest. */
  predicted?: number;
  evidence?: Evidence[];
  /** More for its row. */
  columns?: Record<string, string>;
}

export interface Learned {
  added: number;
  /** Posts that the model held already, with another stance. */
  relabelled: number;
  newClaims: string[];
}

/** A trained system, ready to score. */
export interface Scorer {
  /** Of the graphs in hand, which `learn` changes. model.json has the digests of the model's other files. */
  readonly graphsDigest?: string;
  /** Of the parses that it reads beside the posts. */
  readonly parsesDigest?: string;
  /** Default: stance. */
  readonly task?: Task;
  readonly precision: Precision;
  /** Told how many rows a job has before it starts, so that it can choose their device. */
  expect?(rows: number): Promise<void>;
  /** The claims that it has labelled posts for. Absent where it needs none. */
  readonly claims?: readonly string[];
  /** The `postHash` of every post that it was trained on or has learned. */
  readonly trainedOn: ReadonlySet<string>;
  /** Set where a post's verdict depends on the other posts, so that the input cannot be streamed. */
  readonly needsWholeInput?: boolean;
  /** Throws, at little cost, if `score` would refuse the query. */
  check?(query: Query): void;
  /** `evidence` is how many known posts to give for each query. */
  score(queries: readonly Query[], evidence: number): Promise<Verdict[]>;
  /** Adds posts without training, and saves the change atomically. `predicted` marks labels that are the model's own. */
  learn?(posts: readonly LabelledPost[], predicted: boolean): Promise<Learned>;
  close(): Promise<void>;
}

export interface TrainingJob {
  train: readonly LabelledPost[];
  dev: readonly LabelledPost[];
  settings: Settings;
  runtime: Runtime;
  /** The file of emotion words, for a system that needs one. */
  lexicon?: string;
  /** An empty folder for all that the system needs to predict. */
  folder: string;
  /** Outlives a killed run. */
  checkpoints: string;
}

/** What is worth recording about a run. */
export interface TrainingReport {
  devMacroF1?: number;
  [fact: string]: unknown;
}

export interface System {
  train(job: TrainingJob): Promise<TrainingReport>;
  open(folder: string, runtime: Runtime, settings: Settings): Promise<Scorer>;
}

export function refuseEvidence(system: string, evidence: number): void {
  if (evidence === 0) return;
  throw new InputError(`The ${system} system has no known posts to give as evidence. Train a lacrscore model.`);
}
