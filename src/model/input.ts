// From what a caller hands us to posts that each have one claim.

import { InputError } from "../base/errors.js";
import { warnUnused } from "../base/unused-options.js";
import { quoted } from "../base/wording.js";
import type { Task } from "../evaluation/tasks.js";
import { claimsOf } from "../posts/claims.js";
import { LAYOUT_OPTIONS } from "../posts/option-names.js";
import { type Files, readPosts } from "../posts/read.js";
import { type Post, type ReadOptions, STANCES } from "../posts/types.js";
import type { LabelledPost } from "../systems/system.js";
import { givenClaims, type InputOptions, watchClaims } from "./given-claims.js";

/** Posts, or the files that hold them. */
export type PostSource = Files | readonly Post[];
export type ClaimedPost = Post & { claim: string };
export type { InputOptions };

export function isFiles(source: PostSource): source is Files {
  return typeof source === "string" || (Array.isArray(source) && typeof source[0] === "string");
}

export function nameOf(source: PostSource): string {
  return isFiles(source) ? [source].flat().join(", ") : "The list of posts";
}

function checkPost(post: Post, at: number): Post {
  const fault = (field: string, remedy: string): InputError =>
    new InputError(`posts[${at}].${field} must be ${remedy}.`);
  if (typeof post?.text !== "string") throw fault("text", "a string");
  if (post.claim != null && typeof post.claim !== "string") throw fault("claim", "a string");
  if (post.stance != null && !STANCES.includes(post.stance)) throw fault("stance", `one of ${STANCES.join(", ")}`);
  if (post.premise != null && typeof post.premise !== "boolean") throw fault("premise", "true or false");
  return {
    ...post,
    id: String(post.id ?? at + 1),
    claim: post.claim?.trim() ? post.claim : undefined,
    stance: post.stance ?? undefined,
    premise: post.premise ?? undefined,
  };
}

export async function postsOf(source: PostSource, options: ReadOptions): Promise<Post[]> {
  if (isFiles(source)) return readPosts(source, options);
  if (!Array.isArray(source))
    throw new InputError("Give a file's path, or a list of posts such as { id, claim, text }.");
  const ofFiles = [...Object.keys(LAYOUT_OPTIONS), "texts"] as (keyof ReadOptions)[];
  warnUnused(options, ofFiles, "these posts are a list and no file");
  return source.map(checkPost);
}

/** Reads the file of claims once, for a job that needs them more often. It may be a pipe. */
export async function withClaimsRead<T extends ReadOptions>(options: T): Promise<T> {
  return options.claims === undefined ? options : { ...options, claims: await claimsOf(options.claims, options) };
}

/**
 * The posts that `read` gives. Those without a claim get the only one that the options give, or else the only one of
 * `modelClaims`.
 */
export async function withGivenClaim(
  read: (options: InputOptions) => Promise<Post[]>,
  options: InputOptions,
  modelClaims: readonly string[] = [],
): Promise<Post[]> {
  const withClaims = await withClaimsRead(options);
  const given = await givenClaims(withClaims);
  const watch = watchClaims(given, withClaims);
  const posts = await read(watch.reading);
  for (const post of posts) watch.see(post);
  watch.finish();
  const [only, another] = given.length > 0 ? given.map(({ text }) => text) : modelClaims;
  return only === undefined || another !== undefined
    ? posts
    : posts.map((post) => ({ ...post, claim: post.claim ?? only }));
}

/** Training and scoring look at one task's labels, and at no date. */
export function warnUnusedWithLabels(options: ReadOptions, task: Task): void {
  warnUnused(options, ["dateColumn", "dateOrder"], "dates play no part here");
  warnUnused(options, task === "stance" ? ["premiseColumn"] : ["stanceColumn"], `the task is ${task}`);
}

/** The posts that have the task's label, with that label alone, and each with a claim. */
export async function labelledPosts(
  source: PostSource,
  options: InputOptions & { task?: Task },
  modelClaims: readonly string[] = [],
): Promise<LabelledPost[]> {
  const { task = "stance" } = options;
  warnUnusedWithLabels(options, task);
  const posts = await withGivenClaim((reading) => postsOf(source, reading), options, modelClaims);
  const labelled = posts.flatMap(({ id, text, claim, [task]: label }) => {
    if (label === undefined) return [];
    if (claim) return { id, text, claim, [task]: label };
    throw new InputError(
      `${nameOf(source)}: post ${quoted(id)} has a ${task} but no claim. Name the claims' column with --claim-column, or give one --claim.`,
    );
  });
  reportUnlabelled(source, posts.length, labelled.length, options);
  return labelled;
}

export function reportUnlabelled(
  source: PostSource,
  all: number,
  labelled: number,
  { task = "stance", onWarning }: ReadOptions & { task?: Task },
): void {
  if (labelled === 0) {
    throw new InputError(
      `${nameOf(source)} holds no labelled post. Add a ${task} column, or name it with --${task}-column.`,
    );
  }
  if (labelled < all)
    onWarning?.(`${nameOf(source)}: ${all - labelled} of ${all} posts have a blank ${task}, and are left out.`);
}
