export const METHODS = ["bm25", "bertscore", "merged"] as const;
export type Method = (typeof METHODS)[number];

/** The best in docs/search.md's table. */
export const DEFAULT_METHOD: Method = "bertscore";
export const DEFAULT_TOP = 100;
/** BERTScore looks at this many of BM25's posts for each that is asked for, and at least the fewest. */
export const CANDIDATES_PER_RESULT = 2;
export const FEWEST_CANDIDATES = 50;
