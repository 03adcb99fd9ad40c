// The one join of labels to rows: by id where both sides have ids, else by text, and by place where there is nothing else.
import { InputError } from "../../base/errors.js";
import { groupBy } from "../../base/lists.js";
import { counted, figure, quoted } from "../../base/wording.js";
import { duplicateKey } from "../checks.js";
import { isBlank } from "../layout.js";
import type { Post } from "../types.js";
import { checkInStep } from "./by-place.js";
import { sameText, textKey } from "./same-text.js";
import { idOf, Side } from "./side.js";

export interface JoinRules<Row> {
  /** What messages call the two sides. */
  names: Record<"labels" | "rows", string>;
  /** A text serves every label with its id. A prediction serves one label, and only on its own claim. */
  kind: "texts" | "predictions";
  /** False for a post that is among the labels without having one. The rows may hold it or not. */
  isLabelled?(post: Post): boolean;
  /** Whether it makes no difference which of two rows a label gets. */
  agree(one: Row, other: Row): boolean;
  /** What to hold of a row that a label may need. Default: the row itself. */
  keep?(row: Row): Row;
  onWarning?(message: string): void;
}

/** A post in a message. */
export function describePost(post: Post): string {
  return `post ${quoted(idOf(post) || post.text)}${post.claim ? ` on ${quoted(post.claim)}` : ""}`;
}

/**
 * Finds each label's row. A post without an id has an empty one here. The rows stream by, and only those that a label
 * may need are held, so there may be any number.
 */
export class Join<Row extends Post> {
  private readonly labels: readonly Post[];
  private readonly rules: JoinRules<Row>;
  private readonly sides: Record<"labels" | "rows", Side>;
  private readonly ids: Set<string>;
  /** How many labels have each text, and how many rows are held for each text and claim. */
  private readonly texts = new Map<string, number>();
  private readonly heldByText = new Map<string, number>();
  private readonly held: Row[] = [];

  constructor(labels: readonly Post[], rules: JoinRules<Row>) {
    this.labels = labels;
    this.rules = rules;
    this.sides = { labels: new Side(rules.names.labels), rows: new Side(rules.names.rows) };
    for (const label of labels) this.sides.labels.add(label);
    this.ids = new Set(labels.map(idOf).filter((id) => id !== ""));
    if (rules.kind === "texts" || !this.sides.labels.hasTexts) return;
    for (const key of labels.map(textKey)) this.texts.set(key, (this.texts.get(key) ?? 0) + 1);
  }

  see(row: Row): void {
    const { keep = (whole) => whole } = this.rules;
    this.sides.rows.add(row);
    if (this.byPlace) {
      // A copy, as a slice of the file's text would keep its whole block in memory.
      if (this.held.length < this.labels.length) this.held.push(structuredClone(row));
    } else if (this.ids.has(idOf(row)) || this.mayServeByText(row)) this.held.push(keep(row));
  }

  /** Each label's row, or `undefined` where there is none. */
  matches(): (Row | undefined)[] {
    const matches = new Array<Row | undefined>(this.labels.length).fill(undefined);
    const groups = this.byPlace ? [this.groupByPlace()] : this.groupsByKey();
    for (const { places, rows } of groups) {
      for (const [at, place] of places.entries()) matches[place] = rows[at];
    }
    return matches;
  }

  private get byPlace(): boolean {
    const { labels, rows } = this.sides;
    return !(labels.hasIds && rows.hasIds) && !(this.texts.size > 0 && rows.hasTexts);
  }

  private get idsMayBePlaces(): boolean {
    return this.sides.labels.numbered || this.sides.rows.numbered;
  }

  /** One row more than the labels need shows that there are more. Retweets may be millions. */
  private mayServeByText(row: Row): boolean {
    if (this.texts.size === 0 || !(this.idsMayBePlaces || this.sides.labels.lacksIds || idOf(row) === "")) return false;
    const text = textKey(row);
    const wanted = this.texts.get(text);
    if (wanted === undefined) return false;
    const key = `${row.claim}\n${text}`;
    const held = this.heldByText.get(key) ?? 0;
    this.heldByText.set(key, held + 1);
    return held <= wanted;
  }

  private labelled(places: readonly number[]): number[] {
    return places.filter((place) => this.rules.isLabelled?.(this.labels[place]) ?? true);
  }

  private groupByPlace(): Group<Row> {
    const all = [...this.labels.keys()];
    const labelled = this.labelled(all);
    const places = labelled.length === this.sides.rows.count ? labelled : all;
    checkInStep(
      places.map((place) => this.labels[place]),
      this.held,
      this.sides,
    );
    return { places, rows: this.held };
  }

  private groupsByKey(): Group<Row>[] {
    const candidatesOf = this.finder();
    const found = this.labels.map(candidatesOf);
    const places = new Map(this.held.map((row, at) => [row, at]));
    const withRows = [...found.keys()].filter((place) => found[place].length > 0);
    const alike = groupBy(withRows, (place) => `${places.get(found[place][0])} ${found[place].length}`);
    return Array.from(alike.values(), (group) => this.deal(group, found[group[0]]));
  }

  /** Gives the function that finds all the rows that could be a label's. */
  private finder(): (label: Post, place: number) => Row[] {
    const { labels, rows } = this.sides;
    const byClaim = this.rules.kind === "predictions" && labels.hasClaims && rows.hasClaims;
    const keyOf = (post: Post, ...parts: string[]): string =>
      [byClaim ? duplicateKey(post.claim ?? "") : "", ...parts].join("\n");
    const usable = this.held.filter((row) => this.rules.kind !== "texts" || !isBlank(row.text));
    const withIds = usable.filter((row) => idOf(row) !== "");
    const byId = groupBy(withIds, (row) => keyOf(row, idOf(row)));
    const byBoth = groupBy(labels.hasTexts ? withIds : [], (row) => keyOf(row, idOf(row), textKey(row)));
    const byText = groupBy(this.texts.size > 0 ? usable : [], (row) => keyOf(row, textKey(row)));
    let warned = false;

    return (label, place) => {
      const id = idOf(label);
      const sameId = byId.get(keyOf(label, id)) ?? [];
      if (sameId.length > 0 && isBlank(label.text)) return sameId;
      // Ids repeat in real files, and then the text tells the posts apart.
      const text = textKey(label);
      const agreeing =
        byBoth.get(keyOf(label, id, text)) ?? sameId.filter((row) => isBlank(row.text) || sameText(row, label));
      if (agreeing.length > 0) return agreeing;

      const sameWords = byText.get(keyOf(label, text)) ?? [];
      const found = id === "" || this.idsMayBePlaces ? sameWords : sameWords.filter((row) => idOf(row) === "");
      if (sameId.length === 0 || this.labelled([place]).length === 0) return found;
      const cause = `${labels.name} and ${rows.name} have different texts under the id ${quoted(id)}`;
      if (found.length === 0) {
        const wayOut = "Give files of the same posts, or name the ids that they share with --id-column.";
        throw new InputError(`${cause}: ${quoted(label.text)} and ${quoted(sameId[0].text)}. ${wayOut}`);
      }
      if (!warned) this.rules.onWarning?.(`${cause}. The ids only count rows, so the posts are joined by their text.`);
      warned = true;
      return found;
    };
  }

  /** Shares rows out among the labels that all have a right to them. Repeats are matched in their order. */
  private deal(places: number[], rows: Row[]): Group<Row> {
    const { kind, names, agree } = this.rules;
    const post = describePost(this.labels[places[0]]);
    const other = rows.find((row) => !agree(rows[0], row));
    if (kind === "texts") {
      if (!other) return { places, rows: places.map(() => rows[0]) };
      const texts = `${quoted(rows[0].text)} and ${quoted(other.text)}`;
      throw new InputError(
        `${names.rows} has different texts under the id ${quoted(rows[0].id)}: ${texts}. Remove one, or name other ids with --id-column.`,
      );
    }

    // The predictions may have been made for all the posts, or for the labelled ones alone.
    const labelled = this.labelled(places);
    if (rows.length === places.length) return { places, rows };
    if (rows.length === labelled.length || labelled.length === 0) return { places: labelled, rows };
    const count = `${names.rows} has ${counted(rows.length, "row")}, not ${figure(places.length)}`;
    if (rows.length < labelled.length)
      throw new InputError(
        `${names.labels}: ${post} is labelled more often than it was predicted: ${count}. Remove the repeat.`,
      );
    if (new Set(rows.map(({ claim = "" }) => duplicateKey(claim))).size > 1)
      throw new InputError(`${names.labels} names no claims, and ${post} has several. Add a claim column.`);
    if (!other) return { places: labelled, rows };
    throw new InputError(`${count}, for ${post}, and they disagree. Run predict on the file that is being scored.`);
  }
}

/** The label at each of the `places` gets the row that stands as far along in `rows`. */
interface Group<Row> {
  places: readonly number[];
  rows: readonly Row[];
}
