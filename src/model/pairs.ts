import { InputError } from "../base/errors.js";
import { quoted } from "../base/wording.js";
import { withClaim } from "../posts/rows.js";
import type { Post } from "../posts/types.js";
import { givenClaims } from "./given-claims.js";
import type { ClaimedPost, InputOptions } from "./input.js";

/**
 * Which claims each post is scored against. `claim` holds for every post. Otherwise a post keeps the claim that it
 * names, as in what `search` writes, and one that names none gets all of `claims`, or else all of the model's.
 */
export async function claimPairing(
  options: InputOptions,
  modelClaims: readonly string[],
): Promise<(post: Post) => ClaimedPost[]> {
  const given = await givenClaims(options);
  const claims = given.length > 0 ? given : modelClaims.map((text) => ({ text }));
  const overrides = [options.claim ?? []].flat().length > 0;
  return (post) => {
    if (post.claim !== undefined && !overrides) return [post as ClaimedPost];
    if (claims.length === 0) throw new InputError(`Post ${quoted(post.id)} names no claim. Give --claim or --claims.`);
    return claims.map((claim) => withClaim(post, claim) as ClaimedPost);
  };
}
