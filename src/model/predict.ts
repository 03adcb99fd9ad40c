import { statSync } from "node:fs";
import { checkPath, checkWhole } from "../base/arguments.js";
import { hashOf } from "../base/hash.js";
import { packageFacts } from "../base/package-path.js";
import { quoted } from "../base/wording.js";
import { duplicateKey } from "../posts/checks.js";
import { checkOutput, writeRows } from "../posts/output/write.js";
import { streamPosts } from "../posts/read.js";
import type { Post } from "../posts/types.js";
import type { RunOptions, Scorer } from "../systems/system.js";
import { type AnnotationOptions, emotionDigest, type NamedScorer } from "./annotate.js";
import { filesRead, postFiles } from "./files-read.js";
import { givenClaims, watchClaims } from "./given-claims.js";
import { type ClaimedPost, type InputOptions, isFiles, type PostSource, postsOf, withClaimsRead } from "./input.js";
import { type Journal, withJournal } from "./journal.js";
import { claimPairing } from "./pairs.js";
import { type Prediction, streamPredictions } from "./stream.js";

const MOST_NEW_CLAIMS_NAMED = 5;

export interface PredictOptions extends InputOptions, AnnotationOptions, Pick<RunOptions, "onProgress"> {
  /** Adds to each row this many known posts that the post agrees with most. */
  evidence?: number;
}

/** Tells of each claim that the model has no labelled posts for, once. */
function newClaimWatch(claims: Scorer["claims"], { onWarning }: PredictOptions): (claim: string) => void {
  const met = new Set(claims?.map(duplicateKey));
  let room = claims && onWarning ? MOST_NEW_CLAIMS_NAMED + 1 : 0;
  return (claim) => {
    if (room === 0 || met.has(duplicateKey(claim))) return;
    met.add(duplicateKey(claim));
    const which = --room > 0 ? `The claim ${quoted(claim)} is` : "More claims are";
    onWarning?.(
      `${which} new to this model, so expect more mistakes there. Labelled posts for "learn" or "train" help.`,
    );
  };
}

/** Each post with each of its claims, a list for each post. `total` counts the pairs, where progress is shown. */
export async function pairedPosts(
  source: PostSource,
  given: PredictOptions,
  modelClaims: Scorer["claims"],
  check?: Scorer["check"],
): Promise<{ posts: AsyncGenerator<ClaimedPost[]>; total?: number }> {
  // Labels are of no use here, so odd ones must not stop the run. They stay among the other columns.
  const options = await withClaimsRead({ ...given, ignoreLabels: true });
  const { onProgress } = options;
  const pairsOf = await claimPairing(options, modelClaims ?? []);
  // `claim` holds for every post, so only `claims` can meet a post's own.
  const listed = [options.claim ?? []].flat().length > 0 ? [] : await givenClaims(options);
  async function* read(how: InputOptions): AsyncGenerator<Post[]> {
    const { reading, see, finish } = watchClaims(listed, how);
    for await (const posts of isFiles(source) ? streamPosts(source, reading) : [await postsOf(source, reading)]) {
      for (const post of posts) see(post);
      yield posts;
    }
    finish();
  }

  // Reading is cheap beside encoding. A first pass gives the time left, and meets a broken row before the long work.
  let total: number | undefined;
  if (onProgress && postFiles(source, options).every((file) => statSync(file, { throwIfNoEntry: false })?.isFile())) {
    total = 0;
    for await (const posts of read({ ...options, onWarning: undefined })) {
      for (const post of posts) {
        const paired = pairsOf(post);
        check?.(paired[0]);
        total += paired.length;
      }
    }
  }
  async function* paired(): AsyncGenerator<ClaimedPost[]> {
    const watch = newClaimWatch(modelClaims, options);
    for await (const posts of read(options)) {
      for (const post of posts) {
        const pairs = pairsOf(post);
        for (const { claim } of pairs) watch(claim);
        yield pairs;
      }
    }
  }
  return { posts: paired(), total };
}

/** A row for each post and claim, in input order, a chunk at a time. */
export async function* predictRows(
  scorer: Scorer,
  source: PostSource,
  options: PredictOptions,
  journal?: Journal,
): AsyncGenerator<Prediction[]> {
  const { evidence = 0, onProgress } = options;
  checkWhole("evidence", evidence, 0);
  const { posts, total } = await pairedPosts(source, options, scorer.claims, scorer.check);
  async function* pairs(): AsyncGenerator<ClaimedPost> {
    for await (const ofPost of posts) yield* ofPost;
  }
  await scorer.expect?.(total ?? (Array.isArray(source) ? source.length : 0));
  const onDone = (done: number): void =>
    onProgress?.({ task: `Labelling in ${scorer.precision}`, unit: "rows", done, total });
  yield* streamPredictions(scorer, pairs(), { evidence, journal, onDone });
}

/** Writes the rows whole or not at all, and gives their count. A run that was killed goes on where it stopped. */
export async function predictToFile(
  scorer: NamedScorer,
  source: PostSource,
  out: string,
  options: PredictOptions,
  modelFiles: readonly string[],
): Promise<number> {
  checkPath("out", out);
  const inputs = [...filesRead(source, options), ...modelFiles];
  await checkOutput(out, inputs);
  const write = (journal?: Journal): Promise<number> => writeRows(out, predictRows(scorer, source, options, journal));
  if (out === "-" || scorer.needsWholeInput) return write();
  const { name, parsesDigest, promisedPrecision } = scorer;
  const run = [
    packageFacts().version,
    name,
    parsesDigest,
    promisedPrecision,
    options.evidence ?? 0,
    await emotionDigest(options),
  ];
  return withJournal(out, hashOf(run), write);
}
