import { figure, quoted } from "../base/wording.js";
import { namesLabel, type Role } from "./columns.js";
import { CUT_POST, DELETED_POST, isDeleted, looksCut } from "./damaged.js";
import { DateReader } from "./dates.js";
import { SEVERAL_ANSWERS } from "./labelling/index.js";
import { labelsIn, NotApplicable, readPremise, stanceReader, UnknownLabel } from "./labels.js";
import { isBlank, type Layout, Layouts, textOf } from "./layout.js";
import { LIMITS } from "./limits.js";
import { setColumn, without } from "./rows.js";
import { BrokenRow, type Entry, type Source } from "./source.js";
import type { Post, Row, Stance } from "./types.js";

export const SCIENTIFIC = /^\d([.,]\d+)?E\+\d+$/i;
/** A spreadsheet keeps 15 digits and writes zeros for the rest. */
const ZERO_FILLED = /^\d{15}0{2,}$/;
const ROUNDED = "looks rounded by a spreadsheet, and may match no post. Import the id column as text.";

/** What the files of one reading share. */
export interface Reading {
  /** Claims' texts by id, where the user gave claims. */
  claims?: Map<string, string>;
  rows: number;
}

/** Turns one file's rows into posts. */
export class PostMaker {
  private readonly source: Source;
  private readonly reading: Reading;
  private readonly layouts: Layouts;
  private readonly readStance: (label: string) => Stance | undefined;
  private readonly notApplicable: NotApplicable;
  private readonly dates: DateReader;
  /** The rows at hand, until their dates have been surveyed. */
  private batch?: readonly Entry[];
  private readonly longIds = { all: 0, zeroFilled: 0, example: "", line: 0 };

  constructor(source: Source, reading: Reading) {
    this.source = source;
    this.reading = reading;
    this.layouts = new Layouts(source);
    this.readStance = stanceReader(source.options.labels);
    this.notApplicable = new NotApplicable(source.options.labels);
    this.dates = new DateReader(source.options.dateOrder);
  }

  make(entries: readonly Entry[]): Post[] {
    const posts: Post[] = [];
    this.batch = entries;
    for (const entry of entries) {
      try {
        const layout = this.layouts.of(entry, entries);
        const stances = layout.stance < 0 ? [] : this.stances(entry.cells[layout.stance], entry.line);
        const post = this.post(entry, layout, stances[0]);
        if (!this.isKept(post, entry)) continue;
        posts.push(post);
        for (let at = 1; at < stances.length; at++) posts.push({ ...post, stance: stances[at] });
      } catch (error) {
        if (error instanceof UnknownLabel) throw this.source.error(error.message, entry.line);
        this.source.recover(error, entry.line);
      }
    }
    return posts;
  }

  finish(): void {
    this.layouts.checkChosen();
    const doubt = this.notApplicable.doubt();
    if (doubt) throw this.source.error(doubt.message, doubt.line);
    const { all, zeroFilled, example, line } = this.longIds;
    // A true id ends in zeros now and then, so only a file full of them is suspect.
    if (zeroFilled * 2 > all) this.source.warn(`the id ${example}, like most of the file's, ${ROUNDED}`, line);
    this.source.finish();
  }

  private stances(cell: unknown, line: number): Stance[] {
    const stances: Stance[] = [];
    for (const item of labelsIn(cell)) {
      const label = textOf(item, "stance");
      const stance = this.readStance(label);
      this.notApplicable.see(label, stance, line);
      if (stance) stances.push(stance);
    }
    if (stances.length > 1) this.source.note(SEVERAL_ANSWERS, line, () => SEVERAL_ANSWERS);
    return stances;
  }

  private isKept({ text, columns }: Post, { names, line }: Entry): boolean {
    const { needsText, literal } = this.source.schema;
    if (literal) return true;
    // A bare line stays, as a parallel file may count on its place. So does a data set's row, as its scores count it.
    const deleted = isDeleted(text) && names.length > 1 && (names.includes("subreddit") || !names.some(namesLabel));
    if (deleted) this.source.note(DELETED_POST, line, () => DELETED_POST);
    else if (needsText && looksCut(text, columns?.truncated)) this.source.note(CUT_POST, line, () => CUT_POST);
    return !deleted;
  }

  private post(entry: Entry, layout: Layout, stance: Stance | undefined): Post {
    const { cells, line } = entry;
    const cell = (role: Role): string => (layout[role] < 0 ? "" : textOf(cells[layout[role]], role));

    const post: Post = { id: this.id(cell("id"), layout, line), text: cell("text") };
    if (layout.shortText >= 0 && isBlank(post.text)) post.text = textOf(cells[layout.shortText], "text");
    if (post.text.length > LIMITS.post) throw new BrokenRow(`the post is over ${figure(LIMITS.post)} characters long`);
    if (this.source.schema.needsText && isBlank(post.text)) this.source.note("text", line, () => "the text is empty.");

    this.addClaim(post, cell("claim").trim(), cell("claimId").trim(), line);
    if (stance) post.stance = stance;
    const premise = layout.premise < 0 ? undefined : readPremise(cell("premise"));
    if (premise !== undefined) post.premise = premise;

    if (layout.others.length > 0) {
      const columns: Row = {};
      for (const at of layout.others) if (at < cells.length) setColumn(columns, entry.names[at], cells[at]);
      post.columns = columns;
    }
    if (layout.date >= 0) this.addDate(post, entry, layout.date);
    this.source.options.onPost?.(post, { column: (role) => entry.names[layout[role]], cell });
    return post;
  }

  private id(id: string, layout: Layout, line: number): string {
    this.reading.rows++;
    if (id === "") {
      if (layout.id >= 0) this.source.note("id", line, () => "the id is empty, so the row's number stands in for it.");
      return String(this.reading.rows);
    }
    if (id.includes("+") && SCIENTIFIC.test(id)) this.source.note("rounded", line, () => `the id ${id} ${ROUNDED}`);
    if (id.length > 16) {
      this.longIds.all++;
      if (id.endsWith("00") && ZERO_FILLED.test(id) && this.longIds.zeroFilled++ === 0) {
        Object.assign(this.longIds, { example: id, line });
      }
    }
    return id;
  }

  private addClaim(post: Post, claim: string, claimId: string, line: number): void {
    const { claims } = this.reading;
    const named = claims?.get(claim || claimId);
    if (named !== undefined) {
      post.claim = named;
      post.claimId = claim || claimId;
    } else if (claim !== "") {
      post.claim = claim;
      if (claimId !== "") post.claimId = claimId;
    } else if (claimId !== "") {
      if (claims) throw new BrokenRow(`no claim in --claims has the id ${quoted(claimId)}`);
      throw this.source.error(
        `the claim ${quoted(claimId)} is an id. Give the claims' texts with --claims FILE.`,
        line,
      );
    }
  }

  private addDate(post: Post, { names, cells, line }: Entry, at: number): void {
    if (this.batch) this.dates.survey(this.batch.map((row) => row.cells[row.names.indexOf(names[at])]));
    this.batch = undefined;
    const cell = cells[at];
    if (isBlank(cell)) return;
    const text = typeof cell === "object" ? "" : String(cell).trim();
    const date = this.dates.read(text);
    if (date) post.date = date;
    else if (this.dates.needsOrder(text)) {
      this.source.note(
        "order",
        line,
        () => `${quoted(cell)} could be two dates, so the post has none. Give --date-order dmy or mdy.`,
      );
    } else {
      this.source.note(
        "date",
        line,
        () => `${quoted(cell)} is not a clear date, so the post has none. Write it as 2024-02-01.`,
      );
      // Written out as `date`, it would pass for one.
      if (names[at] === "date")
        post.columns = { ...without(post.columns ?? {}, (name) => name === "date"), input_date: cell };
    }
  }
}
