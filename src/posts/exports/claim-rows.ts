import type { Schema } from "../columns.js";
import { isBlank } from "../layout.js";
import { without } from "../rows.js";
import type { Row } from "../types.js";
import { isRecord } from "./platform.js";

const NUMBERED = /^(target|claim|stance|label)[ _]?(\d+)$/i;

export function namesSecondClaim(name: string): boolean {
  return name.endsWith("2") && /^(target|claim)[ _]?2$/i.test(name);
}

/** A row for each of a post's claims: CoVaxLies has its labels by claim id, and others number their columns. */
export function oneClaimEach(row: Row, { chosen }: Schema): Row[] {
  if (isRecord(row.misinfo)) {
    const { misinfo, ...rest } = row;
    const rows = Object.entries(misinfo).map(([id, stance]) => ({ ...rest, claim_id: id, stance }));
    return rows.length > 0 ? rows : [rest];
  }
  if (chosen.claim === undefined && chosen.stance === undefined) {
    for (const name in row) if (namesSecondClaim(name)) return numberedClaims(row);
  }
  return [row];
}

function numberedClaims(row: Row): Row[] {
  const pairs = new Map<string, Row>();
  for (const name in row) {
    const [, kind, number] = NUMBERED.exec(name) ?? [];
    if (kind) pairs.set(number, { ...pairs.get(number), [/target|claim/i.test(kind) ? "claim" : "stance"]: row[name] });
  }
  const rest = without(row, (name) => NUMBERED.test(name));
  const rows = [...pairs.values()].filter((pair) => !isBlank(pair.claim)).map((pair) => ({ ...rest, ...pair }));
  return rows.length > 0 ? rows : [rest];
}
