import { checkOptions, checkWhole } from "../base/arguments.js";
import { InputError } from "../base/errors.js";
import { counted, listed, quoted } from "../base/wording.js";
import { checkName } from "../engine/check.js";
import { claimsOf } from "../posts/claims.js";
import { type Files, streamPosts } from "../posts/read.js";
import { withClaim } from "../posts/rows.js";
import type { Claim, Post, ReadOptions } from "../posts/types.js";
import { PRECISIONS } from "../systems/names.js";
import type { BertScoreOptions } from "./bertscore.js";
import {
  CANDIDATES_PER_RESULT,
  DEFAULT_METHOD,
  DEFAULT_TOP,
  FEWEST_CANDIDATES,
  METHODS,
  type Method,
} from "./methods.js";
import { retrieve } from "./retrieve.js";

export type { Method } from "./methods.js";

/** Reciprocal rank fusion's constant, from Cormack et al. (2009). */
const FUSION_DAMPING = 60;

export interface SearchOptions extends ReadOptions, BertScoreOptions {
  claims: string | readonly Claim[];
  method?: Method;
  /** How many posts to give for each claim. */
  top?: number;
  /** How many of BM25's posts BERTScore looks at, for each claim. */
  candidates?: number;
}

/** A post, paired with a claim that it speaks of. */
export interface Match extends Post {
  claim: string;
  /** From 1, among the claim's matches. */
  rank: number;
  score: number;
}

/** The LACRscore paper's retrieval (section 3.1): claim by claim, the posts that speak of it, best first. */
export async function search(files: Files, options: SearchOptions): Promise<Match[]> {
  checkOptions(options);
  const { method, top, candidates } = settingsOf(options);
  const claims = await claimsOf(options.claims, options);
  const texts = claims.map((claim) => claim.text);
  async function* batches(): AsyncGenerator<Post[]> {
    let done = 0;
    options.onProgress?.({ task: "BM25", unit: "posts", done });
    for await (const posts of streamPosts(files, { ...options, claims, ignoreLabels: true })) {
      yield posts;
      done += posts.length;
      options.onProgress?.({ task: "BM25", unit: "posts", done });
    }
  }
  const found = await retrieve(batches(), texts, method === "bm25" ? top : candidates);

  const unmatched = texts.filter((_, claim) => found[claim].length === 0);
  if (unmatched.length > 0) {
    const cause = `No post shares a word with ${counted(unmatched.length, "claim")}: ${listed(unmatched)}.`;
    options.onWarning?.(`${cause} Use the words that posts would.`);
  }

  let scores = found.map((posts) => posts.map(({ score }) => score));
  if (method !== "bm25") {
    const { bertScores } = await import("./bertscore.js");
    const similarities = await bertScores(
      texts,
      found.map((posts) => posts.map(({ item }) => item.text)),
      options,
    );
    scores = method === "bertscore" ? similarities : similarities.map((list, claim) => fused(scores[claim], list));
  }
  return claims.flatMap((claim, index) =>
    bestFirst(scores[index])
      .slice(0, top)
      .map((place, at) => ({
        ...withClaim(found[index][place].item, claim),
        claim: claim.text,
        rank: at + 1,
        score: scores[index][place],
      })),
  );
}

function settingsOf(options: SearchOptions): { method: Method; top: number; candidates: number } {
  const { method = DEFAULT_METHOD, top = DEFAULT_TOP } = options;
  const { candidates = Math.max(FEWEST_CANDIDATES, CANDIDATES_PER_RESULT * top) } = options;
  if (!options.claims?.length)
    throw new InputError("There is no claim to search for. Give --claims FILE or --claim TEXT.");
  checkName("precision", options.precision ?? "int8", PRECISIONS);
  if (!METHODS.includes(method)) throw new InputError(`The method ${quoted(method)} is not ${METHODS.join(", ")}.`);
  for (const name of ["top", "candidates", "layer", "threads"] as const) checkWhole(name, options[name]);
  if (candidates < top) throw new InputError(`--candidates is under --top. Give at least ${top}.`);
  if (method === "bm25" && (options.encoder ?? options.layer) !== undefined) {
    throw new InputError(
      "BM25 uses no encoder. Give --method bertscore or merged, or leave out --encoder and --layer.",
    );
  }
  return { method, top, candidates };
}

function bestFirst(scores: readonly number[]): number[] {
  return [...scores.keys()].sort((a, b) => scores[b] - scores[a]);
}

/** The two methods' scores have different scales, so their ranks are merged. */
function fused(...lists: (readonly number[])[]): number[] {
  const sums = lists[0].map(() => 0);
  for (const scores of lists) {
    for (const [rank, place] of bestFirst(scores).entries()) sums[place] += 1 / (FUSION_DAMPING + rank + 1);
  }
  return sums;
}
