import { InputError } from "../base/errors.js";
import { quoted } from "../base/wording.js";
import { plainName } from "./columns.js";
import { BrokenRow } from "./source.js";
import { type ReadOptions, STANCES, type Stance } from "./types.js";

const SPELLINGS: Record<Stance, string> = {
  accept: "accept accepts favor favour infavor infavour for pro agree agrees support supports supporting",
  reject: "reject rejects against con anti disagree disagrees deny denies denying refute refutes oppose opposes",
  none: "none nostance neither neutral notrelevant irrelevant unrelated comment commenting query querying discuss",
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

/** Gives the function that reads a label. It remembers each spelling, as a file has few. */
export function stanceReader(labels: ReadOptions["labels"] = {}): (label: string) => Stance | undefined {
  const meanings = new Map(USUAL_STANCES);
  for (const [label, stance] of Object.entries(labels)) {
    if (!STANCES.includes(stance)) throw new InputError(`labels: ${quoted(stance)} is not accept, reject or none.`);
    meanings.set(spelling(label.trim()), stance);
  }
  const seen = new Map<string, Stance | undefined>();
  return (label) => {
    if (!seen.has(label)) seen.set(label, meaningOf(label.trim(), meanings));
    return seen.get(label);
  };
}

function meaningOf(label: string, meanings: Map<string, Stance>): Stance | undefined {
  const stance = label === "" ? undefined : meanings.get(spelling(label));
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
