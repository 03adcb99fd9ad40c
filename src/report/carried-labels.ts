import { quoted } from "../base/wording.js";
import { stanceReader, UnknownLabel } from "../posts/labels.js";
import type { ReadOptions, Stance } from "../posts/types.js";
import type { Predicted } from "./counts.js";

/** Where `predict` keeps the stance that a post came with. */
export const CARRIED = "input_stance";

/** Reads the true labels that predictions carry, and watches for signs that they cannot be trusted. */
export class CarriedLabels {
  count = 0;
  private readonly readStance: (label: string) => Stance | undefined;
  private unknown?: string;
  private copies = 0;
  private previous?: Predicted;

  constructor(labels: ReadOptions["labels"]) {
    this.readStance = stanceReader(labels);
  }

  of(row: Predicted): Stance | undefined {
    const label = row.columns?.[CARRIED];
    // With `input_claim`, the label was about that claim and not this row's.
    if (label == null || this.unknown !== undefined || row.columns?.input_claim) return undefined;
    try {
      const stance = this.readStance(String(label));
      if (!stance) return undefined;
      if (this.previous?.id === row.id && this.previous.columns?.[CARRIED] === label) this.copies++;
      this.previous = row;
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
      return `${CARRIED} holds ${quoted(this.unknown)}, so it is not used. Say what that means with --labels.`;
    if (claims > 1 && this.count > 0 && this.copies * claims >= this.count * (claims - 1))
      return `${CARRIED} gives each post one label for all claims, so it is not used. Give the labels with --truth.`;
    return undefined;
  }
}
