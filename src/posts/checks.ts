import type { Post, Stance } from "./types.js";
import { counted, figure, listed } from "./wording.js";

/** Texts with one key are one post: they differ at most in case, spacing and Unicode form. */
export function duplicateKey(text: string): string {
  return text
    .normalize()
    .toLowerCase()
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
}

/** The same for a post and its claim together. */
export function pairKey(post: Post): string {
  return `${duplicateKey(post.claim ?? "")}\n${duplicateKey(post.text)}`;
}

/** A warning if one text has two stances on one claim. */
export function checkConflicts(posts: Iterable<Post>): string | undefined {
  const first = new Map<string, Stance>();
  const conflicts = new Map<string, string>();
  for (const post of posts) {
    if (!post.stance) continue;
    const key = pairKey(post);
    const stance = first.get(key);
    if (!stance) first.set(key, post.stance);
    else if (stance !== post.stance) conflicts.set(key, post.id);
  }
  if (conflicts.size === 0) return undefined;
  return (
    `Duplicates have conflicting labels in ${counted(conflicts.size, "group")}, such as the ids ` +
    `${listed([...conflicts.values()].slice(0, 3))}. Correct them, or settle them with "stancegraph prepare --votes".`
  );
}

/** A warning if posts that are to be scored were also trained on. */
export function checkOverlap(train: Iterable<Post>, test: readonly Post[]): string | undefined {
  const trained = new Set(Array.from(train, pairKey));
  const shared = test.filter((post) => trained.has(pairKey(post))).map((post) => post.id);
  if (shared.length === 0) return undefined;
  return (
    `The training set holds ${figure(shared.length)} of the ${counted(test.length, "post")} to be scored, such as ` +
    `the ids ${listed(shared.slice(0, 3))}. The score is higher than new posts would get.`
  );
}
