import { Best, type Scored } from "../base/best.js";
import { termsOf, termsOfWord } from "./terms.js";
import { Words } from "./words.js";

/** Lucene's variant of BM25, with the constants of bm25s. */
const K1 = 1.5;
const B = 0.75;
/** Words are remembered by hash, each in one slot, where a newer word may replace it. */
const SLOTS = 1 << 17;

/**
 * BM25 for claims that are known beforehand, with no index. A first pass `count`s each post's terms. A score needs the
 * whole collection's frequencies, so a second pass then `rank`s those counts.
 */
export class Bm25 {
  private readonly termIds = new Map<string, number>();
  /** For each term, the claims that have it, once for each time that they do. */
  private readonly claimsWith: number[][] = [];
  /** For each slot: its word's two hashes, how many terms the word has, and how many of them are claims' terms. */
  private readonly slots = new Int32Array(4 * SLOTS);
  /** Those terms, by slot. */
  private readonly hits = new Map<number, number[]>();
  private readonly postsWith: Float64Array;
  private readonly frequencies: Uint32Array;
  private posts = 0;
  private totalLength = 0;

  constructor(claims: readonly string[]) {
    claims.forEach((claim, index) => {
      for (const term of termsOf(claim)) {
        if (!this.termIds.has(term)) this.termIds.set(term, this.claimsWith.push([]) - 1);
        this.claimsWith[this.termIds.get(term) ?? 0].push(index);
      }
    });
    this.postsWith = new Float64Array(this.termIds.size);
    this.frequencies = new Uint32Array(this.termIds.size);
  }

  /**
   * Whether the post has a term of some claim. If so, `counts` gains its length, how many such terms it has, and each
   * one's id and frequency.
   */
  count(text: string, counts: number[]): boolean {
    const { frequencies, slots } = this;
    const found: number[] = [];
    let length = 0;
    for (const words = new Words(text); words.next(); ) {
      const slot = 4 * (words.hashLow & (SLOTS - 1));
      if (slots[slot] !== words.hashLow || slots[slot + 1] !== words.hashHigh) this.remember(words, slot);
      length += slots[slot + 2];
      if (slots[slot + 3] === 0) continue;
      for (const term of this.hits.get(slot) ?? []) if (frequencies[term]++ === 0) found.push(term);
    }
    this.posts++;
    this.totalLength += length;
    if (found.length === 0) return false;
    counts.push(length, found.length);
    for (const term of found) {
      counts.push(term, frequencies[term]);
      frequencies[term] = 0;
      this.postsWith[term]++;
    }
    return true;
  }

  /** The `top` posts of each claim in `group`, best first, by their places among the posts that `count` accepted. */
  async rank(blocks: AsyncIterable<Uint32Array>, group: readonly number[], top: number): Promise<Scored<number>[][]> {
    const inGroup = new Map(group.map((claim, at) => [claim, at]));
    const claimsWith = this.claimsWith.map((claims) => claims.flatMap((claim) => inGroup.get(claim) ?? []));
    const idf = this.postsWith.map((posts) => Math.log(1 + (this.posts - posts + 0.5) / (posts + 0.5)));
    const meanLength = this.totalLength / this.posts;
    const best = group.map(() => new Best<number>(top));
    const scores = new Float64Array(group.length);
    const touched = new Uint32Array(group.length);
    let place = 0;

    const rankBlock = (counts: Uint32Array): void => {
      for (let at = 0; at < counts.length; place++) {
        const damping = K1 * (1 - B + (B * counts[at++]) / meanLength);
        let claims = 0;
        for (let terms = counts[at++]; terms > 0; terms--) {
          const term = counts[at++];
          const frequency = counts[at++];
          const weight = (idf[term] * frequency) / (frequency + damping);
          for (const claim of claimsWith[term]) {
            if (scores[claim] === 0) touched[claims++] = claim;
            scores[claim] += weight;
          }
        }
        while (claims > 0) {
          const claim = touched[--claims];
          best[claim].add(place, scores[claim]);
          scores[claim] = 0;
        }
      }
    };
    for await (const counts of blocks) rankBlock(counts);
    return best.map((posts) => posts.ranked());
  }

  private remember({ word, hashLow, hashHigh }: Words, slot: number): void {
    const terms = termsOfWord(word);
    const hits = terms.map((term) => this.termIds.get(term)).filter((term) => term !== undefined);
    this.slots.set([hashLow, hashHigh, terms.length, hits.length], slot);
    if (hits.length > 0) this.hits.set(slot, hits);
  }
}
