import { InputError } from "../base/errors.js";
import { figure } from "../base/wording.js";
import { duplicateKey } from "../posts/checks.js";
import { type ReadOptions, STANCES } from "../posts/types.js";
import { CarriedLabels } from "./carried-labels.js";
import { type Counts, type Predicted, sumOf, verdictOf } from "./counts.js";
import { Excerpts } from "./excerpts.js";
import type { Place, Taxonomy } from "./taxonomy.js";
import { Timeline } from "./timeline.js";
import { Trait } from "./traits.js";

export const MOST_CLAIMS = 10_000;
const MOST_MODELS = 5;
const LONGEST_MODEL_NAME = 200;
export const UNPLACED: Place = { theme: "Not in the taxonomy", concern: "" };

export interface ClaimTally extends Counts {
  claim: string;
  places: Place[];
  /** Its themes or, with no taxonomy, itself. */
  series: string[];
  excerpts: Excerpts;
}

/** What one pass over the predictions keeps. It grows with the claims and the span of dates, not with the rows. */
export class Tally {
  readonly claims: ClaimTally[] = [];
  readonly models = new Set<string>();
  readonly timeline = new Timeline();
  readonly emotions = new Trait();
  readonly premises = new Trait();
  readonly carried: CarriedLabels;
  /** Of the probability of each row's own stance. */
  certaintySum = 0;
  private readonly bySpelling = new Map<string, ClaimTally>();
  private readonly name: string;
  private readonly taxonomy?: Taxonomy;

  constructor(name: string, labels: ReadOptions["labels"], taxonomy?: Taxonomy) {
    this.name = name;
    this.taxonomy = taxonomy;
    this.carried = new CarriedLabels(labels);
  }

  add(row: Predicted): void {
    const claim = this.claimOf(row.claim, row.claimId);
    const { predicted, probabilities } = verdictOf(row);
    claim.stances[predicted]++;
    for (let stance = 0; stance < STANCES.length; stance++) claim.probabilitySums[stance] += probabilities[stance];
    this.certaintySum += probabilities[predicted];
    claim.excerpts.add(row, this.claims.length);

    const truth = this.carried.of(row);
    if (truth) claim.confusion[STANCES.indexOf(truth)][predicted]++;
    if (row.date) this.timeline.add(row.date, predicted, claim.series);
    if (row.premise !== undefined) this.premises.add(String(row.premise), predicted);
    const { emotion, model } = row.columns ?? {};
    if (typeof emotion === "string" && emotion !== "") this.emotions.add(emotion.toLowerCase(), predicted);
    if (typeof model === "string" && model !== "" && this.models.size < MOST_MODELS)
      this.models.add(model.slice(0, LONGEST_MODEL_NAME));
  }

  /** Claims that differ only in case and spacing are one, as they are to a model. */
  claimOf(text: string, id?: string): ClaimTally {
    const known = this.bySpelling.get(text);
    if (known) return known;
    // A copy, as a slice of the file's text would keep its whole block in memory.
    const spelling = structuredClone(text);
    const key = duplicateKey(spelling);
    const claim = this.bySpelling.get(key) ?? this.newClaim(spelling, id);
    this.bySpelling.set(spelling, claim).set(key, claim);
    return claim;
  }

  private newClaim(claim: string, id?: string): ClaimTally {
    if (this.claims.length === MOST_CLAIMS) {
      const wayOut = "Split the file, or check that --claim-column names the claims.";
      throw new InputError(`${this.name}: a report holds ${figure(MOST_CLAIMS)} claims at most. ${wayOut}`);
    }
    const found = this.taxonomy?.placesOf(claim, id);
    const places = found?.length === 0 ? [UNPLACED] : (found ?? []);
    const series = found ? [...new Set(places.map(({ theme }) => theme))] : [claim];
    const tally = { ...sumOf([]), claim, places, series, excerpts: new Excerpts() };
    this.claims.push(tally);
    return tally;
  }
}
