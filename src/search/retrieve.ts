import type { Scored } from "../posts/best.js";
import { Spool } from "../posts/spool.js";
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
    // Blocks alternate: a batch's counts, then its posts as JSON Lines.
    const sizes: number[] = [];
    for await (const posts of batches) {
      const counts: number[] = [];
      const matching = posts.filter((post) => bm25.count(post.text, counts));
      if (matching.length === 0) continue;
      sizes.push(matching.length);
      await spool.append(new Uint8Array(Uint32Array.from(counts).buffer));
      await spool.append(Buffer.from(matching.map((post) => `${JSON.stringify(post)}\n`).join("")));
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
    const wanted = Array.from({ length: size }, (_, at) => places.has(place + at));
    if (wanted.includes(true)) {
      const lines = await spool.read(2 * batch + 1);
      let start = 0;
      wanted.forEach((isWanted, at) => {
        const end = lines.indexOf(10, start);
        if (isWanted) posts.set(place + at, JSON.parse(lines.toString("utf8", start, end)));
        start = end + 1;
      });
    }
    place += size;
  }
  return posts;
}
