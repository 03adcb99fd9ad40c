import { checkOptions, checkWhole } from "../../base/arguments.js";
import { InputError } from "../../base/errors.js";
import { warnUnused } from "../../base/unused-options.js";
import { Conflicts } from "../checks.js";
import { writeRows } from "../output/write.js";
import { type Files, inputsOf, streamPosts } from "../read.js";
import { toRow } from "../rows.js";
import type { Post, ReadOptions, Row } from "../types.js";
import { dropDuplicates, dropShort, emojiToWords, removeHashtags, removeMentions, removeUrls } from "./clean.js";
import { balancedSample } from "./sample.js";
import type { Step, StepReport } from "./step.js";
import { mergeVotes } from "./votes.js";
import { weakLabels } from "./weak-labels.js";

/** The steps, in the order in which they run. With none, `prepare` only converts. */
export interface PrepareOptions extends ReadOptions {
  /** The file to write. Default: JSON Lines on standard output. */
  out?: string;
  /** The agreement floor, such as "4/5". */
  votes?: string;
  /** Where a row has a column for each annotator. */
  voteColumns?: readonly string[];
  /** A table of hashtags and their stances. */
  weakLabels?: string;
  removeUrls?: boolean;
  removeMentions?: boolean;
  removeHashtags?: boolean;
  emojiToWords?: boolean;
  /** In characters, after cleaning. */
  minLength?: number;
  dropDuplicates?: boolean;
  /** How many posts to draw, equally many of each stance. */
  sample?: number;
  seed?: number;
  /** Told how many posts have been read. */
  onRead?: (count: number) => void;
}

export interface PrepareReport {
  read: number;
  steps: StepReport[];
  written: number;
}

/** The SMM4H paper's pipeline, from files to a file. */
export async function prepare(files: Files, options: PrepareOptions = {}): Promise<PrepareReport> {
  checkOptions(options);
  const report: PrepareReport = { read: 0, steps: [], written: 0 };
  const reading = { ...options, labelsServeSteps: Boolean(options.voteColumns ?? options.weakLabels) };
  let batches = counting(streamPosts(files, reading), (count) => {
    report.read += count;
    options.onRead?.(report.read);
  });
  for (const [name, step] of await chosenSteps(options)) {
    const done: StepReport = { step: name, dropped: 0, changed: 0 };
    report.steps.push(done);
    const entering = counting(batches, (count) => (done.dropped += count));
    batches = counting(step(entering, done), (count) => (done.dropped -= count));
  }

  const conflicts = new Conflicts();
  async function* rows(): AsyncGenerator<Row[]> {
    for await (const posts of batches) {
      for (const post of posts) conflicts.add(post);
      yield posts.map((post) => toRow(post));
    }
  }
  report.written = await writeRows(options.out, rows(), { inputs: [...inputsOf(files, options), options.weakLabels] });
  const warning = conflicts.warning();
  if (warning) options.onWarning?.(warning);
  return report;
}

async function chosenSteps(options: PrepareOptions): Promise<[string, Step][]> {
  const { votes, voteColumns, minLength, sample, seed = 0 } = options;
  checkWhole("minLength", minLength, 0);
  checkWhole("sample", sample);
  if (!Number.isFinite(seed)) throw new InputError(`seed is ${seed}. Give a number.`);
  if (sample === undefined) warnUnused(options, ["seed"], "there is no --sample to draw");
  if (voteColumns && !votes) throw new InputError("--vote-columns needs a floor too. Give one, as in --votes 4/5.");
  const steps: [string, Step | false | undefined | "" | 0][] = [
    ["merge votes", votes && mergeVotes(votes, voteColumns, options.labels)],
    ["weak labels", options.weakLabels && (await weakLabels(options.weakLabels, options))],
    ["remove URLs", options.removeUrls && removeUrls],
    ["remove mentions", options.removeMentions && removeMentions],
    ["remove hashtags", options.removeHashtags && removeHashtags],
    ["emoji to words", options.emojiToWords && emojiToWords()],
    ["drop short posts", minLength && dropShort(minLength)],
    ["drop duplicates", options.dropDuplicates && dropDuplicates()],
    ["balanced sample", sample && balancedSample(sample, seed, options.onWarning)],
  ];
  return steps.filter((entry): entry is [string, Step] => Boolean(entry[1]));
}

async function* counting(batches: AsyncIterable<Post[]>, onBatch: (count: number) => void): AsyncGenerator<Post[]> {
  for await (const posts of batches) {
    onBatch(posts.length);
    yield posts;
  }
}
