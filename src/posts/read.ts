import { resolve } from "node:path";
import { checkOptions, checkPath } from "../base/arguments.js";
import { InputError } from "../base/errors.js";
import { warnUnused } from "../base/unused-options.js";
import { quoted } from "../base/wording.js";
import { claimsOf } from "./claims.js";
import { postSchema, type Schema } from "./columns.js";
import { isRecord } from "./exports/platform.js";
import { readEntries } from "./formats/index.js";
import { notesBeside } from "./formats/x-archive.js";
import { withBareLabels } from "./join/bare-labels.js";
import { IdColumns } from "./join/id-columns.js";
import { joinTexts } from "./join/texts.js";
import { isBlank } from "./layout.js";
import { PostMaker, type Reading } from "./post-maker.js";
import { setColumn } from "./rows.js";
import { Source } from "./source.js";
import type { OwnReadOptions, Post, PredictedPost, ReadOptions, Row } from "./types.js";

/** One path or several. "-" is standard input. */
export type Files = string | readonly string[];

/** The files' posts in input order, a batch at a time. Memory does not grow with the files. */
export async function* streamPosts(files: Files, given: ReadOptions = {}): AsyncGenerator<Post[]> {
  checkOptions(given);
  const options: OwnReadOptions = given;
  const { texts, ignoreLabels } = options;
  if (ignoreLabels) warnUnused(options, ["stanceColumn", "premiseColumn"], "this run reads no labels");
  const numbered = (post: Post, at: number): Post => (post.id === "" ? { ...post, id: String(at + 1) } : post);
  const batches =
    texts === undefined ? batchesOf(files, options) : [(await readWithTexts(files, texts, options)).map(numbered)];
  let hasStances = false;
  let hasDates = false;
  for await (const posts of batches) {
    hasStances ||= posts.some(({ stance }) => stance);
    hasDates ||= posts.some(({ date }) => date);
    yield posts;
  }
  if (!hasStances && !options.labelsServeSteps) warnUnused(options, ["labels"], "no stance was read");
  if (!hasDates) warnUnused(options, ["dateOrder"], "no date was read");
}

/** Labels with their texts. A post that has an id in neither file has an empty one. */
export async function readWithTexts(files: Files, texts: Files, options: ReadOptions): Promise<Post[]> {
  const { textColumn, skipBroken, dateOrder, onWarning, claims } = options;
  const names = { labels: [files].flat().join(", "), rows: [texts].flat().join(", ") };
  const ids = new IdColumns(options);
  const reading = ids.reading("labels", { ...options, textColumn: undefined });
  const labels = await collect(batchesOf(files, reading, postSchema(reading, false)));
  async function* checked(): AsyncGenerator<Post[]> {
    yield* batchesOf(
      texts,
      ids.reading("rows", { textColumn, skipBroken, dateOrder, onWarning, claims, ignoreLabels: true }),
    );
    ids.check(names);
  }
  return joinTexts(withBareLabels(labels, names.labels, options), checked(), names, onWarning);
}

/** One side of a join between true labels and predictions. Its rows need no text. */
export async function readSide(files: Files, options: ReadOptions): Promise<PredictedPost[]> {
  return withBareLabels(await collect(streamPredicted(files, options)), [files].flat().join(", "), options);
}

/** All the files' posts, in input order. */
export function readPosts(files: Files, options: ReadOptions = {}): Promise<Post[]> {
  return collect(streamPosts(files, options));
}

/** What `predict` wrote, in any format. `stance` is the predicted one. The rows need no text. */
export function readPredictions(file: string, options: ReadOptions = {}): Promise<PredictedPost[]> {
  return collect(streamPredicted(file, options));
}

/** The same, a batch at a time. */
export async function* streamPredicted(files: Files, options: ReadOptions = {}): AsyncGenerator<PredictedPost[]> {
  const name = [files].flat().join(", ");
  for await (const posts of batchesOf(files, options, postSchema(options, false))) {
    yield posts.map((post) => withProbabilities(post, name));
  }
}

/** Every file that reading with these options opens: what an output must not replace. */
export function inputsOf(files: Files, { claims, texts = [] }: ReadOptions): string[] {
  return [files, texts, typeof claims === "string" ? claims : []].flat();
}

export async function collect<T>(batches: AsyncIterable<readonly T[]>): Promise<T[]> {
  const all: T[] = [];
  for await (const batch of batches) for (const item of batch) all.push(item);
  return all;
}

export async function* batchesOf(
  files: Files,
  options: ReadOptions,
  schema: Schema = postSchema(options, true),
): AsyncGenerator<Post[]> {
  const paths = [files].flat();
  if (paths.length === 0) throw new InputError("No file was given. Give a path, or - for standard input.");
  const claims = options.claims === undefined ? undefined : await claimsOf(options.claims, options);
  const reading: Reading = {
    claims: claims && new Map(claims.flatMap(({ id, text }) => (id === undefined ? [] : [[id, text]]))),
    rows: 0,
  };
  for (const path of paths) checkPath("each file", path);
  // X's long posts are read with the file that has their beginnings, and not again.
  const notes = new Set(paths.map(notesBeside));
  for (const path of paths.filter((one) => !notes.has(resolve(one)))) {
    const source = new Source(path, schema, options);
    const maker = new PostMaker(source, reading);
    let empty = true;
    for await (const entries of readEntries(source)) {
      const posts = maker.make(entries);
      if (posts.length === 0) continue;
      empty = false;
      yield posts;
    }
    maker.finish();
    if (empty && paths.length > 1) source.warn(`it holds no ${schema.noun}s.`);
    else if (empty) throw source.error(`it holds no ${schema.noun}s. Check that it is the file you meant.`);
  }
  if (reading.rows === 0) throw new InputError(`None of the ${paths.length} files holds a post.`);
}

/** Moves the probabilities out of the post's columns. A table holds `probabilities.accept` and so on as columns. */
function withProbabilities(post: PredictedPost, file: string): PredictedPost {
  const rest: Row = {};
  const add = (label: string, value: unknown): void => {
    const probability = typeof value === "number" ? value : Number(String(value).replace(",", "."));
    if (!(probability >= 0 && probability <= 1))
      throw new InputError(
        `${file}: post ${post.id || quoted(post.text)} has the probability ${quoted(value)}. Give a number from 0 to 1.`,
      );
    post.probabilities ??= {};
    post.probabilities[label] = probability;
  };
  for (const name in post.columns) {
    const value = post.columns[name];
    if (name === "probabilities" && isRecord(value)) for (const label in value) add(label, value[label]);
    else if (!name.startsWith("probabilities.")) setColumn(rest, name, value);
    else if (!isBlank(value)) add(name.slice("probabilities.".length), value);
  }
  if (post.probabilities) post.columns = rest;
  return post;
}
