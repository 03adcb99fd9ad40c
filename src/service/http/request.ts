// From a request's body to posts that each have one claim, by the same rules as for a JSON file.

import { parse as parseLosslessly } from "lossless-json";
import { z } from "zod";
import { figure } from "../../base/wording.js";
import { watchClaims } from "../../model/given-claims.js";
import type { ClaimedPost } from "../../model/input.js";
import { claimPairing } from "../../model/pairs.js";
import { postSchema } from "../../posts/columns.js";
import { addEntries, rowsOf } from "../../posts/exports/index.js";
import { isRecord } from "../../posts/exports/platform.js";
import { exactNumber, hasRoundedNumber } from "../../posts/formats/json.js";
import { PostMaker } from "../../posts/post-maker.js";
import { type Entry, Source } from "../../posts/source.js";
import type { Claim, Post } from "../../posts/types.js";
import { BODIES_PER_ANSWER, type Limits, MOST_CLAIMS, Refusal } from "./limits.js";
import { BODIES, type Many } from "./schemas.js";

const POST_SCHEMA = { ...postSchema({}, true), literal: true };

export function parseBody(text: string): unknown {
  try {
    const json = text.trim();
    const body = JSON.parse(json);
    return hasRoundedNumber(body, 0) ? parseLosslessly(json, null, exactNumber) : body;
  } catch (error) {
    throw new Refusal(400, `The body cannot be read as JSON: ${(error as Error).message}.`);
  }
}

function checkCount(count: number, most: number, what: string): void {
  if (count > most) throw new Refusal(413, `A request may have ${figure(most)} ${what}. Send fewer at a time.`);
}

/** Checks a body in any of its three shapes, and gives it in the fullest. */
export function checkBody(body: unknown, { maxRows }: Limits): Many {
  const shape = Array.isArray(body) ? "list" : isRecord(body) && "posts" in body ? "many" : "one";
  const { posts, claims } = (shape === "list" ? { posts: body } : (body ?? {})) as Partial<Many>;
  // Counts come first, since checking a vast list would hold up the other requests.
  if (Array.isArray(posts)) checkCount(posts.length, maxRows, "posts");
  if (Array.isArray(claims)) checkCount(claims.length, MOST_CLAIMS, "claims");
  const [issue] = BODIES[shape].safeParse(body).error?.issues ?? [];
  if (issue) {
    throw new Refusal(
      400,
      `${z.core.toDotPath(["body", ...issue.path])}: ${issue.message.slice(0, 200)}. ` +
        'Send a post such as {"text": "…", "claim": "…"}, a list of posts, or {"posts": […]}.',
    );
  }
  // The body itself goes on, since zod's copy has its fields in another order.
  if (shape !== "one") return shape === "list" ? ({ posts } as Many) : (body as Many);
  const { claims: _, evidence, ...post } = body as z.infer<typeof BODIES.one>;
  return { posts: [post], claims, evidence };
}

function toPosts(values: readonly unknown[], claims?: readonly Claim[]): Post[] {
  const source = new Source("The request", POST_SCHEMA, watchClaims(claims ?? [], { ignoreLabels: true }).reading);
  source.unit = "row";
  const entries: Entry[] = [];
  for (const [at, value] of values.entries()) {
    try {
      addEntries(entries, rowsOf(value, source), at + 1, source);
    } catch (error) {
      source.recover(error, at + 1);
    }
  }
  const byId = claims && new Map(claims.flatMap(({ id, text }) => (id === undefined ? [] : [[id, text] as const])));
  return new PostMaker(source, { claims: byId, rows: 0 }).make(entries);
}

/** The request's rows to be, and about how many bytes of its text they hold. */
export async function pairsOf(
  body: Many,
  known: { claims?: readonly Claim[]; modelClaims: readonly string[] },
  { maxRows, maxBody }: Limits,
): Promise<{ pairs: ClaimedPost[]; bytes: number }> {
  const claims = body.claims?.map((claim) => (typeof claim === "string" ? { text: claim } : claim)) ?? known.claims;
  const { claim } = body;
  // The server's own claims name ids and fill gaps, but must not join a claim that the request asked for.
  const pairing = await claimPairing({ claim, claims: claim && !body.claims ? undefined : claims }, known.modelClaims);
  const pairs: ClaimedPost[] = [];
  let bytes = 0;
  const posts = toPosts(body.posts, claims);
  checkCount(new Set(posts.flatMap((post) => post.claim ?? [])).size, MOST_CLAIMS, "claims");
  for (const post of posts) {
    const size = Buffer.byteLength(JSON.stringify(post));
    // Pairing copies the post's fields for each claim, so the copies are counted before they are made.
    const own = pairing({ id: post.id, text: "", claim: post.claim });
    for (const pair of own) bytes += size + Buffer.byteLength(pair.claim);
    checkCount(pairs.length + own.length, maxRows, "rows, which are its posts times their claims");
    checkCount(bytes, maxBody * BODIES_PER_ANSWER, "bytes in its rows, each of which repeats its post");
    pairs.push(...pairing(post));
  }
  return { pairs, bytes };
}
