import { evenPieces, groupBy } from "../../base/lists.js";
import { type Random, shuffled } from "../../base/random.js";

/** Links are learned between the posts of a run: up to `size` posts of one claim. Gives every post once, shuffled. */
export function shuffledRuns<T extends { claim: number }>(posts: readonly T[], size: number, random: Random): T[][] {
  const byClaim = groupBy(shuffled(posts, random), ({ claim }) => claim);
  const runs = [...byClaim.values()].flatMap((members) => evenPieces(members, size));
  return shuffled(runs, random);
}
