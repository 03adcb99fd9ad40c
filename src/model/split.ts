import { groupBy } from "../base/lists.js";
import { seeded, shuffled } from "../base/random.js";
import { truthOf } from "../evaluation/tasks.js";
import { duplicateKey } from "../posts/checks.js";
import type { LabelledPost } from "../systems/system.js";

const DEV_SHARE = 0.15;
/** More dev posts than this would calibrate no better. */
const MOST_DEV = 5000;

/**
 * Holds out a like share of each claim's posts of each label, but never the last of them.
 * The copies of a text stay on one side, whatever their claims.
 */
export function holdOut(posts: readonly LabelledPost[], seed: number): { train: LabelledPost[]; dev: LabelledPost[] } {
  const random = seeded(seed, "hold out");
  const share = Math.min(DEV_SHARE, MOST_DEV / posts.length);
  const texts = shuffled([...groupBy(posts, ({ text }) => duplicateKey(text)).values()], random);
  const held = new Set<LabelledPost>();
  // The part of a post that one stratum owes passes to the next, so that many small strata still give their share.
  let owed = 0.5;
  for (const stratum of groupBy(texts, ([post]) => `${truthOf(post)} ${post.claim}`).values()) {
    owed += share * stratum.length;
    const count = Math.min(Math.floor(owed), stratum.length - 1);
    owed = Math.min(owed - count, 1);
    for (const post of stratum.slice(0, count).flat()) held.add(post);
  }
  return { train: posts.filter((post) => !held.has(post)), dev: posts.filter((post) => held.has(post)) };
}
