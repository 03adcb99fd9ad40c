import { InputError } from "../../base/errors.js";
import { stanceReader, UnknownLabel } from "../labels.js";
import type { Post, ReadOptions } from "../types.js";

/**
 * A file of one label a line, as TweetEval has, reads as a post on each line. On the side of a join that is to hold
 * labels, this makes them labels again.
 */
export function withBareLabels<T extends Post>(posts: T[], name: string, options: ReadOptions): T[] {
  const isBare = ({ id, text, claim, stance, premise, columns }: Post): boolean =>
    id === "" && text !== "" && [claim, stance, premise, columns].every((field) => field === undefined);
  if (!posts.every(isBare)) return posts;
  if (options.ignoreLabels) return posts.map((post) => ({ ...post, text: "", columns: { label: post.text } }));
  const readStance = stanceReader(options.labels);
  return posts.map((post, at) => {
    try {
      return { ...post, text: "", stance: readStance(post.text) };
    } catch (error) {
      throw error instanceof UnknownLabel ? new InputError(`${name}, row ${at + 1}: ${error.message}`) : error;
    }
  });
}
