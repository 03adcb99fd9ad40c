import { basename } from "node:path";
import { InputError } from "../base/errors.js";
import { groupBy, mean, total } from "../base/lists.js";
import { counted, listed } from "../base/wording.js";
import { confusionOf } from "../evaluation/scores.js";
import { IdColumns } from "../posts/join/id-columns.js";
import type { Files } from "../posts/read.js";
import type { PredictedPost } from "../posts/types.js";
import { groupOf, type Labelled, sumOf } from "./counts.js";
import type { Excerpts } from "./excerpts.js";
import { type InputOptions, predictionsOf } from "./input.js";
import { type Joined, readLabelFile } from "./labels.js";
import { type ClaimTally, Tally, UNPLACED } from "./tally.js";
import type { Place, Taxonomy } from "./taxonomy.js";
import type { Group, Report } from "./types.js";

/** A random sample is this many standard errors off less than once in 10,000 times. */
const SUSPECT_ERRORS = 4;

export interface SummaryOptions extends InputOptions {
  /** A random sample of the posts, with true labels. It corrects the shares. */
  sample?: string;
  /** True labels of any of the posts, to score the model by. */
  truth?: string;
  /** What to call the model. Default: what the rows call it. */
  modelName?: string;
}

export interface Summary {
  report: Report;
  /** For each of the report's claims. */
  excerpts: Excerpts[];
}

const mostPostsFirst = (a: Group, b: Group): number => b.posts - a.posts;

/** The claims' figures added up by place. A claim counts once under each key that it has. */
function groupsBy(claims: readonly ClaimTally[], keyOf: (place: Place) => string): (Place & Group)[] {
  const placed = claims.flatMap((claim) => claim.places.map((place) => ({ claim, place })));
  return [...groupBy(placed, ({ place }) => keyOf(place)).values()]
    .map((members) => ({ ...members[0].place, ...groupOf(sumOf([...new Set(members.map(({ claim }) => claim))])) }))
    .sort(mostPostsFirst);
}

/** Posts that were picked by their stance, or by how sure the model was, would bias the correction. */
function looksRandom(sample: readonly Labelled[], tally: Tally): boolean {
  const { stances } = sumOf(tally.claims);
  const near = (of: (post: Labelled) => number, sum: number): boolean => {
    const expected = sum / total(stances);
    // The most that values from 0 to 1 with this mean can vary.
    const error = Math.sqrt((expected * (1 - expected)) / sample.length);
    return Math.abs(mean(sample.map(of)) - expected) <= SUSPECT_ERRORS * error + 1 / sample.length;
  };
  return (
    near(({ probabilities, predicted }) => probabilities[predicted], tally.certaintySum) &&
    stances.every((count, stance) => near(({ predicted }) => Number(predicted === stance), count))
  );
}

function scoreBy(labelled: readonly Joined[], tally: Tally): void {
  const byClaim = groupBy(labelled, ({ claim }) => tally.claimOf(claim));
  for (const claim of tally.claims) claim.confusion = confusionOf(byClaim.get(claim) ?? []);
}

function checkPlaced({ claims }: Tally, taxonomy: Taxonomy, onWarning: InputOptions["onWarning"]): void {
  const missing = claims.filter(({ places }) => places[0] === UNPLACED).map(({ claim }) => claim);
  const lacks = `${taxonomy.files[0]} lacks ${counted(missing.length, "claim")}, such as ${listed(missing.slice(0, 3))}`;
  if (missing.length === claims.length)
    throw new InputError(`${lacks}, and that is all of them. Word the claims alike in both files.`);
  if (missing.length > 0) onWarning?.(`${lacks}. The page has them under "${UNPLACED.theme}".`);
}

/** Reads the predictions once, and gives all that the page shows. */
export async function summarise(files: Files, given: SummaryOptions, taxonomy?: Taxonomy): Promise<Summary> {
  const options = { ...given, claims: given.claims ?? taxonomy?.claims };
  const paths = [files].flat();
  const cautions: string[] = [];
  const caution = (message: string): void => {
    cautions.push(message);
    options.onWarning?.(message);
  };
  const name = paths.join(", ");
  const ids = new IdColumns(options);
  const open = (file?: string) => (file === undefined ? undefined : readLabelFile(file, name, ids, options));
  const sampleFile = await open(options.sample);
  const truthFile = await open(options.truth);
  const see = (row: PredictedPost): void => {
    sampleFile?.see(row);
    truthFile?.see(row);
  };
  const tally = new Tally(name, options.labels, taxonomy);
  const reading = sampleFile || truthFile ? ids.reading("rows", options) : options;
  for await (const rows of predictionsOf(files, reading, caution, see)) for (const row of rows) tally.add(row);
  if (taxonomy) checkPlaced(tally, taxonomy, options.onWarning);

  const sample = sampleFile?.joined() ?? [];
  for (const post of sample) tally.claimOf(post.claim).sample.push(post);
  if (sample.length > 0 && !looksRandom(sample, tally))
    caution("The sample differs from the other posts by more than chance. If it is not random, the shares are wrong.");

  const fault = options.truth === undefined ? tally.carried.fault(tally.claims.length) : undefined;
  if (fault) options.onWarning?.(fault);
  const carried = !truthFile && !fault && tally.carried.count > 0;
  if (!carried) scoreBy(truthFile?.joined() ?? sample, tally);
  const labelFile = options.truth ?? options.sample;

  const claims = tally.claims.toSorted((a, b) => total(b.stances) - total(a.stances));
  const overall = groupOf(sumOf(claims));
  const report: Report = {
    data: paths.map((path) => (path === "-" ? "standard input" : basename(path))),
    models: options.modelName ? [options.modelName] : [...tally.models],
    sample: options.sample && basename(options.sample),
    truth: carried ? `the ${tally.carried.column} column` : labelFile && basename(labelFile),
    cautions,
    overall,
    claims: claims.map((counts) => ({ claim: counts.claim, ...groupOf(counts) })),
    themes: groupsBy(claims, ({ theme }) => theme).map(({ concern: _, ...theme }) => theme),
    concerns: groupsBy(claims, ({ theme, concern }) => JSON.stringify([theme, concern])).filter((it) => it.concern),
    overTime: tally.timeline.summary(overall.posts),
    emotions: tally.emotions.values().map((emotion) => ({ emotion, ...tally.emotions.shares(emotion) })),
    premises: tally.premises.values().length > 0 ? tally.premises.shares("true") : undefined,
  };
  return { report, excerpts: claims.map(({ excerpts }) => excerpts) };
}
