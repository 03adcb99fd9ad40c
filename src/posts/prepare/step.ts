import type { Post } from "../types.js";

/** What one step of `prepare` did. */
export interface StepReport {
  step: string;
  dropped: number;
  changed: number;
  detail?: string;
}

/** A step takes batches of posts and gives batches. It counts what it changes; the caller counts what it drops. */
export type Step = (batches: AsyncIterable<Post[]>, report: StepReport) => AsyncIterable<Post[]>;

/** A step that looks at each post alone, and gives the posts that stand for it. */
export function eachPost(visit: (post: Post, report: StepReport) => Post | Post[]): Step {
  return async function* (batches, report) {
    for await (const posts of batches) yield posts.flatMap((post) => visit(post, report));
  };
}
