import { groupBy } from "../base/lists.js";
import { duplicateKey } from "../posts/checks.js";

const MOST_TOPIC_WORDS = 4;

/**
 * A short sentence has an auxiliary, a past tense, or an -s on its subject or its verb. In a topic such as "stay at home
 * orders" or "masks in schools", only the last noun before a preposition has one.
 */
const SIGNS_OF_A_SENTENCE = [
  /\p{STerm}$/u,
  /\s(is|are|was|were|has|have|had|do|does|did|can|could|will|would|should|must|cannot|\p{L}+n['’]t)(\s|$)/iu,
  /\s\p{L}{2,}[^e\P{L}]ed\s/iu,
  /\p{L}[^sui\P{L}]s\s+(?!(?:in|of|for|on|at|to|and|or|from|with)\s)\S/iu,
];

/** An inference model reads a statement better than a bare topic such as "face masks". */
export function asStatement(claim: string): string {
  const isShort = claim.split(/\s+/, MOST_TOPIC_WORDS + 1).length <= MOST_TOPIC_WORDS;
  return isShort && !SIGNS_OF_A_SENTENCE.some((sign) => sign.test(claim)) ? `I support ${claim}.` : claim;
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
