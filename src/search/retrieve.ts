import { deserialize, serialize } from "node:v8";
import type { Scored } from "../base/best.js";
import { Spool } from "../base/spool.js";
import type { Post } from "../posts/types.js";
import { Bm25 } from "./bm25.js";

/**
 * Each claim's `top` posts by BM25, best first. The input is read once, so it may be a pipe: posts that have a term of
 * some claim wait on disk with their counts until the scores are known.
 */
export async function retrieve(
  batches: AsyncIterable<readonly Post[]>,
  claims: readonly string[],
  top: number,
): Promise<Scored<Post>[][]> {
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
    const ranked = await bm25.rank(countBlocks(spool), top);
    const posts = await postsAt(new Set(ranked.flat().map(({ item }) => item)), sizes, spool);
    return ranked.map((places) => places.map(({ item, score }) => ({ item: posts.get(item) as Post, score })));
  } finally {
    await spool.close();
  }
}

async function* countBlocks(spool: Spool): AsyncGenerator<Uint32Array> {
  for (let block = 0; block < spool.length; block += 2) yield new Uint32Array((await spool.read(block)).buffer);
}

async function postsAt(places: Set<number>, sizes: readonly number[], spool: Spool): Promise<Map<number, Post>> {
  const posts = new Map<number, Post>();
  let place = 0;
  for (const [batch, size] of sizes.entries()) {
    let block: Post[] | undefined;
    for (let at = 0; at < size; at++) {
      if (!places.has(place + at)) continue;
      block ??= deserialize(await spool.read(2 * batch + 1)) as Post[];
      posts.set(place + at, block[at]);
    }
    place += size;
  }
  return posts;
}
