import { checkOptions, checkWhole } from "../base/arguments.js";
import type { Scored } from "../base/best.js";
import { InputError } from "../base/errors.js";
import { piecesByWeight } from "../base/lists.js";
import { warnUnused } from "../base/unused-options.js";
import { counted, figure, listed, quoted } from "../base/wording.js";
import { checkName } from "../engine/check.js";
import { claimsOf } from "../posts/claims.js";
import { collect, type Files, streamPosts } from "../posts/read.js";
import { withClaim } from "../posts/rows.js";
import type { Claim, Post, ReadOptions } from "../posts/types.js";
import { DEVICES, PRECISIONS } from "../systems/names.js";
import type { BertScoreOptions, BertScorer } from "./bertscore.js";
import type { FoundPosts } from "./found-posts.js";
import {
  CANDIDATES_PER_RESULT,
  DEFAULT_METHOD,
  DEFAULT_TOP,
  FEWEST_CANDIDATES,
  METHODS,
  type Method,
} from "./methods.js";
import { type Retrieved, retrieve } from "./retrieve.js";

export type { Method } from "./methods.js";

/** Reciprocal rank fusion's constant, from Cormack et al. (2009). */
const FUSION_DAMPING = 60;
const BATCH_BYTES = 2 ** 18;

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
export function search(files: Files, options: SearchOptions): Promise<Match[]> {
  return collect(streamMatches(files, options, new Map()));
}

/**
 * The same matches a batch at a time, in memory that grows with neither posts nor claims. A caller that keeps them all
 * gives `shared`, so that the matches of one post share its text and columns.
 */
export async function* streamMatches(
  files: Files,
  options: SearchOptions,
  shared?: Map<number, Post>,
): AsyncGenerator<Match[]> {
  checkOptions(options);
  const { method, top, candidates } = settingsOf(options);
  const claims = await claimsOf(options.claims, options);
  const texts = claims.map((claim) => claim.text);
  const unmatched: string[] = [];
  let scorer: BertScorer | undefined;

  async function scoresOf({ claims: group, ranked, posts }: Retrieved): Promise<number[][]> {
    const byWords = ranked.map((found) => found.map(({ score }) => score));
    if (method === "bm25" || ranked.every((found) => found.length === 0)) return byWords;
    scorer ??= await (await import("./bertscore.js")).openBertScorer(options);
    const part =
      group.length < claims.length ? `, claims ${figure(group[0] + 1)} to ${figure(group[0] + group.length)}` : "";
    const places = ranked.map((found) => found.map(({ item }) => item));
    const byMeaning = await scorer.scores(
      group.map((claim) => texts[claim]),
      places,
      posts,
      `BERTScore${part}`,
    );
    return method === "bertscore" ? byMeaning : byMeaning.map((list, at) => fused(byWords[at], list));
  }

  try {
    for await (const group of retrieve(
      batchesOf(files, { ...options, claims }),
      texts,
      method === "bm25" ? top : candidates,
    )) {
      for (const [at, scores] of (await scoresOf(group)).entries()) {
        const claim = claims[group.claims[at]];
        if (scores.length === 0) unmatched.push(claim.text);
        const best = bestFirst(scores)
          .slice(0, top)
          .map((found) => ({ item: group.ranked[at][found].item, score: scores[found] }));
        yield* matchesOf(claim, best, group.posts, shared);
      }
    }
  } finally {
    await scorer?.close();
  }
  if (unmatched.length > 0) {
    const cause = `No post shares a word with ${counted(unmatched.length, "claim")}: ${listed(unmatched)}.`;
    options.onWarning?.(`${cause} Use the words that posts would.`);
  }
}

async function* batchesOf(files: Files, options: SearchOptions): AsyncGenerator<Post[]> {
  let done = 0;
  options.onProgress?.({ task: "BM25", unit: "posts", done });
  for await (const posts of streamPosts(files, { ...options, ignoreLabels: true })) {
    yield posts;
    done += posts.length;
    options.onProgress?.({ task: "BM25", unit: "posts", done });
  }
}

async function* matchesOf(
  claim: Claim,
  best: readonly Scored<number>[],
  posts: FoundPosts,
  shared?: Map<number, Post>,
): AsyncGenerator<Match[]> {
  const toMatch = async ([at, { item: place, score }]: [number, Scored<number>]): Promise<Match> => {
    const post = shared?.get(place) ?? (await posts.read(place));
    shared?.set(place, post);
    return { ...withClaim(post, claim), claim: claim.text, rank: at + 1, score };
  };
  for (const batch of piecesByWeight(best.entries(), ([, { item }]) => posts.bytes(item), BATCH_BYTES)) {
    yield await Promise.all(batch.map(toMatch));
  }
}

function settingsOf(options: SearchOptions): { method: Method; top: number; candidates: number } {
  const { method = DEFAULT_METHOD, top = DEFAULT_TOP } = options;
  const { candidates = Math.max(FEWEST_CANDIDATES, CANDIDATES_PER_RESULT * top) } = options;
  if (!options.claims?.length)
    throw new InputError("There is no claim to search for. Give --claims FILE or --claim TEXT.");
  checkName("device", options.device ?? "auto", DEVICES);
  checkName("precision", options.precision ?? "int8", PRECISIONS);
  if (!METHODS.includes(method)) throw new InputError(`The method ${quoted(method)} is not ${METHODS.join(", ")}.`);
  for (const name of ["top", "candidates", "layer", "threads"] as const) checkWhole(name, options[name]);
  if (candidates < top) throw new InputError(`--candidates is under --top. Give at least ${top}.`);
  if (method === "bm25" && (options.encoder ?? options.layer) !== undefined) {
    throw new InputError(
      "BM25 uses no encoder. Give --method bertscore or merged, or leave out --encoder and --layer.",
    );
  }
  if (method === "bm25")
    warnUnused(options, ["candidates", "threads", "device", "precision"], "--method bm25 runs no BERTScore");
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
