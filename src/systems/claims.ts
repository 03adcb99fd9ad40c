import { groupBy } from "../engine/group-by.js";
import { duplicateKey } from "../posts/checks.js";

const MOST_TOPIC_WORDS = 4;

/** An inference model reads a statement better than a bare topic such as "face masks". */
export function asStatement(claim: string): string {
  const isTopic = claim.split(/\s+/, MOST_TOPIC_WORDS + 1).length <= MOST_TOPIC_WORDS && !/\p{STerm}$/u.test(claim);
  return isTopic ? `I support ${claim}.` : claim;
}

/** Claims that differ only in case or spacing are one claim, under its first spelling. */
export function distinctClaims(claims: readonly string[]): string[] {
  return [...groupBy(claims, duplicateKey).values()].map(([first]) => first);
}

export const NEW_CLAIM = -1;

/** Gives a claim's place among `claims`, or `NEW_CLAIM`. */
export function claimNumbering(claims: readonly string[]): (claim: string) => number {
  const numbers = new Map(claims.map((claim, at) => [duplicateKey(claim), at]));
  return (claim) => numbers.get(duplicateKey(claim)) ?? NEW_CLAIM;
}
