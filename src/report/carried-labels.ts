import { quoted } from "../base/wording.js";
import { plainName, postSchema } from "../posts/columns.js";
import { stanceReader, UnknownLabel } from "../posts/labels.js";
import type { ReadOptions, Row, Stance } from "../posts/types.js";
import type { Predicted } from "./counts.js";

const STANCE_COLUMNS = postSchema({}, false).tiers.stance?.flat() ?? [];
const COLUMNS_KEPT = 1024;

/** Reads the true labels that predictions carry, and watches for signs that they cannot be trusted. */
export class CarriedLabels {
  count = 0;
  /** Where the last one was found. */
  column?: string;
  private readonly readStance: (label: string) => Stance | undefined;
  private readonly ranks = new Map<string, number>();
  private unknown?: string;
  private copies = 0;
  private previous?: { id: string; label: unknown };

  constructor(labels: ReadOptions["labels"]) {
    this.readStance = stanceReader(labels);
  }

  of(row: Predicted): Stance | undefined {
    const { id, columns } = row;
    // With `input_claim`, the label was about that claim and not this row's.
    if (!columns || this.unknown !== undefined || columns.input_claim) return undefined;
    const column = this.columnOf(columns);
    const label = column && columns[column];
    if (label == null) return undefined;
    try {
      this.column = column;
      const stance = this.readStance(String(label));
      if (!stance) return undefined;
      if (this.previous?.id === id && this.previous.label === label) this.copies++;
      this.previous = { id, label };
      this.count++;
      return stance;
    } catch (error) {
      if (!(error instanceof UnknownLabel)) throw error;
      this.unknown = String(label);
      return undefined;
    }
  }

  /** Why they are of no use, if so. */
  fault(claims: number): string | undefined {
    if (this.unknown !== undefined)
      return `${this.column} holds ${quoted(this.unknown)}, so it is not used. Say what that means with --labels.`;
    if (claims > 1 && this.count > 0 && this.copies * claims >= this.count * (claims - 1))
      return `${this.column} gives each post one label for all claims, so it is not used. Give the labels with --truth.`;
    return undefined;
  }

  /** The column that the reader would have taken for the stance, before `predict` gave its own. */
  private columnOf(columns: Row): string | undefined {
    let best: string | undefined;
    for (const name in columns) {
      // Of rows that were predicted twice, `input_stance` is the earlier model's.
      if (name === "input_stance" && "input_model" in columns) continue;
      // `predict` leaves a name such as `label` as it is. In another tool's rows it could mean anything.
      if (!name.startsWith("input_") && !("model" in columns)) continue;
      if (this.rankOf(name) < (best === undefined ? Infinity : this.rankOf(best))) best = name;
    }
    return best;
  }

  private rankOf(name: string): number {
    const known = this.ranks.get(name);
    if (known !== undefined) return known;
    const place = STANCE_COLUMNS.indexOf(plainName(name.replace(/^(input_)+/, "")));
    const rank = place < 0 ? Infinity : place;
    if (this.ranks.size < COLUMNS_KEPT) this.ranks.set(name, rank);
    return rank;
  }
}
