import { hash } from "node:crypto";
import { counted, figure, listed } from "../base/wording.js";
import { remember } from "./limits.js";
import type { Post, Stance } from "./types.js";

/** Texts with one key are one post: they differ at most in case, spacing and Unicode form. */
export function duplicateKey(text: string): string {
  return text
    .normalize()
    .toLowerCase()
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
}

/** The same for a post and its claim together, as a digest, so that a set of them holds no text. */
export function pairKey(post: Post): string {
  return hash("sha1", `${duplicateKey(post.claim ?? "")}\n${duplicateKey(post.text)}`, "base64");
}

/** Watches a stream for a text that has two stances on one claim or, where it has none, two premise labels. */
export class Conflicts {
  private readonly first = new Map<string, Stance | boolean>();
  private readonly ids = new Map<string, string>();

  add(post: Post): void {
    const label = post.stance ?? post.premise;
    if (label === undefined) return;
    const key = pairKey(post);
    const first = this.first.get(key);
    if (first === undefined) remember(this.first, key, label);
    else if (typeof first === typeof label && first !== label) this.ids.set(key, post.id);
  }

  warning(): string | undefined {
    if (this.ids.size === 0) return undefined;
    return (
      `Duplicates have conflicting labels in ${counted(this.ids.size, "group")}, such as the ids ` +
      `${listed([...this.ids.values()].slice(0, 3))}. Correct them, or let the majority decide: prepare --votes 1/2.`
    );
  }
}

/** A warning if one text has two stances on one claim. */
export function checkConflicts(posts: Iterable<Post>): string | undefined {
  const conflicts = new Conflicts();
  for (const post of posts) conflicts.add(post);
  return conflicts.warning();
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
