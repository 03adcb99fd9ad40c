// How `claim` and `claims` meet the claims that the posts name themselves.
import { InputError } from "../base/errors.js";
import { quoted } from "../base/wording.js";
import { duplicateKey } from "../posts/checks.js";
import { claimsOf } from "../posts/claims.js";
import { plainName } from "../posts/columns.js";
import type { Claim, OwnReadOptions, Post, ReadOptions } from "../posts/types.js";

export interface InputOptions extends ReadOptions {
  /** The claims to score against, whatever claims the posts name. For labelled posts: the claim of those that name none. */
  claim?: string | readonly string[];
}

/** A column of any other name, such as `topic`, is only our guess at the claim. */
const SURELY_CLAIMS = ["claim", "claimtext"];

/** `claim` and `claims` together, each text once. */
export async function givenClaims(options: InputOptions): Promise<Claim[]> {
  const typed = [options.claim ?? []].flat();
  if (typed.some((claim) => typeof claim !== "string" || claim.trim() === "")) {
    throw new InputError('A claim is empty. Give its text, as in --claim "Masks protect others".');
  }
  const listed = options.claims === undefined ? [] : await claimsOf(options.claims, options);
  const all = [...typed.map((text) => ({ text })), ...listed];
  return [...new Map(all.map((claim) => [claim.text, claim])).values()];
}

export interface ClaimWatch {
  /** The options to read the posts with. They set a guessed claim aside, unless it is among the given ones. */
  reading: InputOptions & OwnReadOptions;
  see(post: Post): void;
  /** Warns if every post had a claim of its own, and none a given one. */
  finish(): void;
}

/** Sees to it that claims which the user gave take effect, or that the user is told why not. */
export function watchClaims(given: readonly Claim[], options: InputOptions & OwnReadOptions): ClaimWatch {
  if (given.length === 0) return { reading: options, see() {}, finish() {} };
  const { claimColumn, onWarning } = options;
  const option = options.claims === undefined ? "--claim" : "--claims";
  const keys = new Set(given.map(({ text }) => duplicateKey(text)));
  const isForeign = ({ claim }: Post): boolean => claim !== undefined && !keys.has(duplicateKey(claim));
  let used: boolean | undefined;
  let told = false;

  const onPost: OwnReadOptions["onPost"] = (post, row) => {
    options.onPost?.(post, row);
    const column = row.column("claim");
    if (column === undefined || claimColumn !== undefined || SURELY_CLAIMS.includes(plainName(column))) return;
    if (!isForeign(post)) return;
    if (!told) {
      onWarning?.(
        `The column ${quoted(column)} holds ${quoted(post.claim)}, which ${option} does not, so ${option} is used ` +
          `in its place. To keep it, give --claim-column ${quoted(column)}.`,
      );
    }
    told = true;
    post.columns = { ...post.columns, [column]: post.claim, ...(post.claimId && { input_claim_id: post.claimId }) };
    delete post.claim;
    delete post.claimId;
  };
  return {
    reading: { ...options, onPost },
    see(post) {
      used ||= !isForeign(post);
    },
    finish() {
      if (used === false) onWarning?.(`${option} is not used, as every post names another claim of its own.`);
    },
  };
}
