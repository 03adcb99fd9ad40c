import { InputError } from "../base/errors.js";
import { quoted } from "../base/wording.js";
import { plainName } from "./columns.js";
import { BrokenRow } from "./source.js";
import { type ReadOptions, STANCES, type Stance } from "./types.js";

const SPELLINGS: Record<Stance, string> = {
  accept: "accept accepts favor favour infavor infavour for pro agree agrees support supports supporting 支持",
  reject: "reject rejects against con anti disagree disagrees deny denies denying refute refutes oppose opposes 反对",
  none: "none nostance neither neutral notrelevant irrelevant unrelated comment commenting query querying discuss 中立",
};

const USUAL_STANCES = new Map(
  STANCES.flatMap((stance) => SPELLINGS[stance].split(" ").map((spelling) => [spelling, stance] as const)),
);

/** How R, pandas, Excel and databases write a blank. */
const MISSING = /^(|na|n\/a|#n\/a|<na>|nan|null|\\n)$/i;

const PREMISES = new Map([
  ...["1", "true", "yes"].map((spelling) => [spelling, true] as const),
  ...["0", "false", "no"].map((spelling) => [spelling, false] as const),
]);

/** Numbers keep their sign, and 1.0 is 1. */
function spelling(label: string): string {
  return Number.isFinite(Number(label)) ? String(Number(label)) : plainName(label) || label;
}

/** A label that means nothing to us. Skipping its rows would drop a whole class, so it is never a `BrokenRow`. */
export class UnknownLabel extends Error {}

type Meanings = Map<string, Stance | "unlabelled">;

function isGiven(label: string, labels: ReadOptions["labels"] = {}): boolean {
  return Object.keys(labels).some((given) => spelling(given.trim()) === spelling(label));
}

export function spellsStance(label: unknown, labels?: ReadOptions["labels"]): boolean {
  return (
    typeof label === "string" && label.length < 50 && (USUAL_STANCES.has(spelling(label)) || isGiven(label, labels))
  );
}

/** The labels in a cell. Labelling tools give a list, which a table holds as JSON, as Python prints it, or joined by #. */
export function labelsIn(cell: unknown): unknown[] {
  if (Array.isArray(cell)) return cell.flat();
  if (typeof cell === "object" && cell !== null && "choices" in cell) return labelsIn(cell.choices);
  if (typeof cell !== "string" || !/[[#]/.test(cell)) return [cell];
  const [, items] = /^(?:\{"choices": ?)?\[(.*)\]\}?$/s.exec(cell.trim()) ?? [];
  if (items === undefined) return /^[^#\s][^#]*#[^#]/.test(cell) ? cell.split("#") : [cell];
  const found = [...items.matchAll(/"([^"]*)"|'([^']*)'|[^,"'\s][^,"']*/g)];
  return found.map(([bare, double, single]) => double ?? single ?? (bare.trim() === "None" ? "" : bare.trim()));
}

/** "NA" is a blank to R, but in some data sets it is the label for No Stance. This watches a file for signs of that. */
export class NotApplicable {
  private readonly labels: ReadOptions["labels"];
  private readonly stances = new Set<Stance>();
  private first?: { label: string; line: number };

  constructor(labels: ReadOptions["labels"]) {
    this.labels = labels;
  }

  see(label: string, stance: Stance | undefined, line: number): void {
    if (stance) this.stances.add(stance);
    else if (!this.first && /^n\/?a$/i.test(label.trim())) this.first = { label: label.trim(), line };
  }

  /** Why the file cannot be read without the user's word, if so. */
  doubt(): { message: string; line: number } | undefined {
    const { first, labels, stances } = this;
    if (!first || stances.size === 0 || isGiven(first.label, labels)) return undefined;
    if (stances.has("none") || Object.values(labels ?? {}).includes("none")) return undefined;
    if (first.label === "NA" && !labels && stances.size === 1) return undefined;
    const message =
      `the label ${quoted(first.label)} could be a blank or No Stance, as no other label means that. ` +
      `Add ${first.label}=none or ${first.label}=unlabelled to --labels.`;
    return { message, line: first.line };
  }
}

/** Gives the function that reads a label. It remembers each spelling, as a file has few. */
export function stanceReader(labels: ReadOptions["labels"] = {}): (label: string) => Stance | undefined {
  const meanings: Meanings = new Map(USUAL_STANCES);
  for (const [label, stance] of Object.entries(labels)) {
    if (stance !== "unlabelled" && !STANCES.includes(stance)) {
      throw new InputError(`labels: ${quoted(stance)} is not accept, reject, none or unlabelled.`);
    }
    meanings.set(spelling(label.trim()), stance);
  }
  const seen = new Map<string, Stance | undefined>();
  return (label) => {
    if (!seen.has(label)) seen.set(label, meaningOf(label.trim(), meanings));
    return seen.get(label);
  };
}

function meaningOf(label: string, meanings: Meanings): Stance | undefined {
  const stance = label === "" ? undefined : meanings.get(spelling(label));
  if (stance === "unlabelled") return undefined;
  if (stance || MISSING.test(label)) return stance;
  const [cause, example] = Number.isFinite(Number(label))
    ? ["is a number, and data sets number their stances differently", "0=none,1=accept,2=reject"]
    : ["is not a stance that is known", quoted(`${label}=accept`)];
  throw new UnknownLabel(
    `the label ${quoted(label)} ${cause}. Say what it means with --labels, as in --labels ${example}, ` +
      "or give --ignore-labels.",
  );
}

export function readPremise(label: string): boolean | undefined {
  if (MISSING.test(label.trim())) return undefined;
  const premise = PREMISES.get(label) ?? PREMISES.get(spelling(label.trim()));
  if (premise === undefined) throw new BrokenRow(`the premise ${quoted(label)} is not 1, 0, true, false, yes or no`);
  return premise;
}
