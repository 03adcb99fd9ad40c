// How each kind of view puts posts and claims to its encoder.
import { join } from "node:path";
import { type CachedEncoder, cached } from "../../encoder/cached.js";
import { openEncoder } from "../../encoder/encoder.js";
import type { EncoderInput, OnProgress } from "../../encoder/types.js";
import { dot } from "../../tensor/tensor.js";
import type { Query, Runtime } from "../system.js";
import type { ViewPlan } from "./presets.js";

type Kind = ViewPlan["kind"];

/** Tuning's time and memory grow with the tokens, and few posts are longer than this. */
export const TUNED_TOKENS = 128;
const FROZEN_TOKENS = 256;
const MOST_TOPIC_WORDS = 4;

/** An inference model reads a statement better than a bare topic such as "face masks". */
function asStatement(claim: string): string {
  const isTopic = claim.split(/\s+/, MOST_TOPIC_WORDS + 1).length <= MOST_TOPIC_WORDS && !/\p{STerm}$/u.test(claim);
  return isTopic ? `I support ${claim}.` : claim;
}

export function inputOf(kind: Kind, { text, claim }: Query): EncoderInput {
  return kind === "pair" ? { text, pair: asStatement(claim) } : { text };
}

export function encoderFolder(model: string, view: number): string {
  return join(model, `encoder-${view + 1}`);
}

export async function openViewEncoder(kind: Kind, folder: string, runtime: Runtime): Promise<CachedEncoder> {
  const reading =
    kind === "frozen"
      ? { output: "mean" as const, maxTokens: FROZEN_TOKENS }
      : { output: "first" as const, maxTokens: TUNED_TOKENS };
  const encoder = await openEncoder(folder, { ...runtime, ...reading });
  if (kind !== "frozen") return cached(encoder);
  // A sentence encoder's meaning lies in the direction of its vectors.
  const toUnit = (vector: Float32Array): Float32Array => {
    const length = Math.sqrt(dot(vector, vector)) || 1;
    return vector.map((value) => value / length);
  };
  return cached({
    ...encoder,
    encode: async (inputs, onDone) =>
      (await encoder.encode(inputs, onDone)).map(({ ids, vector }) => ({ ids, vector: toUnit(vector) })),
  });
}

export interface Vectors {
  claims: Float32Array[];
  posts: Float32Array[];
}

/** Encodes the claims, and posts that name theirs by number. */
export async function encodeAll(
  encoder: CachedEncoder,
  kind: Kind,
  claims: readonly string[],
  posts: readonly { text: string; claim: number }[],
  task: string,
  onProgress?: OnProgress,
): Promise<Vectors> {
  const report = (share: number): void =>
    onProgress?.({ task, unit: "posts", done: Math.floor(share * posts.length), total: posts.length });
  const inputs = posts.map(({ text, claim }) => inputOf(kind, { text, claim: claims[claim] }));
  if (posts.length > 0) report(0);
  const [ofClaims, ofPosts] = await Promise.all([
    encoder.vectors(claims.map((text) => ({ text }))),
    encoder.vectors(inputs, report),
  ]);
  return { claims: ofClaims, posts: ofPosts };
}
