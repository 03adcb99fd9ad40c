import { deserialize, serialize } from "node:v8";
import type { Scored } from "../base/best.js";
import { evenPieces, total } from "../base/lists.js";
import { Spool } from "../base/spool.js";
import type { Post } from "../posts/types.js";
import { Bm25 } from "./bm25.js";
import { FoundPosts } from "./found-posts.js";

/** Claims are ranked a group at a time, so that memory does not grow with them. Each group costs a pass over the disk. */
const GROUP = { claims: 256, results: 32_768 };

/** The results for a group of claims. */
export interface Retrieved {
  /** The claims' numbers. */
  claims: number[];
  /** For each, the places of its posts, best first. */
  ranked: Scored<number>[][];
  /** They can be read until the next group is asked for. */
  posts: FoundPosts;
}

/**
 * Each claim's `top` posts by BM25. The input is read once, so it may be a pipe: posts that have a term of some claim
 * wait on disk with their counts until the scores are known.
 */
export async function* retrieve(
  batches: AsyncIterable<readonly Post[]>,
  claims: readonly string[],
  top: number,
): AsyncGenerator<Retrieved> {
  const bm25 = new Bm25(claims);
  const spool = await Spool.open();
  try {
    // Blocks alternate: a batch's counts, then its posts.
    const sizes: number[] = [];
    for await (const posts of batches) {
      const counts: number[] = [];
      const matching = posts.filter((post) => bm25.count(post.text, counts));
      if (matching.length === 0) continue;
      sizes.push(matching.length);
      await spool.append(new Uint8Array(new Uint32Array(counts).buffer));
      await spool.append(serialize(matching));
    }
    const resultsPerClaim = Math.min(top, total(sizes));
    for (const group of evenPieces(
      [...claims.keys()],
      Math.min(GROUP.claims, Math.ceil(GROUP.results / resultsPerClaim)),
    )) {
      const ranked = await bm25.rank(countBlocks(spool), group, top);
      const posts = await FoundPosts.open();
      try {
        await copyPosts(new Set(ranked.flat().map(({ item }) => item)), sizes, spool, posts);
        yield { claims: group, ranked, posts };
      } finally {
        await posts.close();
      }
    }
  } finally {
    await spool.close();
  }
}

async function* countBlocks(spool: Spool): AsyncGenerator<Uint32Array> {
  for (let block = 0; block < spool.length; block += 2) yield new Uint32Array((await spool.read(block)).buffer);
}

async function copyPosts(places: Set<number>, sizes: readonly number[], from: Spool, to: FoundPosts): Promise<void> {
  let first = 0;
  for (const [batch, size] of sizes.entries()) {
    const wanted: number[] = [];
    for (let place = first; place < first + size; place++) if (places.has(place)) wanted.push(place);
    if (wanted.length > 0) {
      const block: Post[] = deserialize(await from.read(2 * batch + 1));
      await to.add(wanted.map((place) => [place, block[place - first]]));
    }
    first += size;
  }
}
