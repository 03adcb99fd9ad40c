import { DEFAULT_ENCODER, type Encoded, type OnProgress, openEncoder, type Precision } from "../encoder/index.js";

/** Token vectors are large, so only this many posts' are held at once. */
const POSTS_AT_ONCE = 512;
const MAX_TOKENS = 512;

export interface BertScoreOptions {
  /** A name on the hub, or a folder. */
  encoder?: string;
  /** The layer whose vectors are compared, from 1. Default: the last. */
  layer?: number;
  /** Default `int8`. */
  precision?: Precision;
  threads?: number;
  onProgress?: OnProgress;
}

/** A text's token vectors at length 1, one after another. The first and last are the tokenizer's own marks. */
interface Tokens {
  count: number;
  vectors: Float32Array;
}

/** BERTScore's F1 (Zhang et al., 2020) between each claim and each of its candidates, with no idf and no rescaling. */
export async function bertScores(
  claims: readonly string[],
  candidates: readonly (readonly string[])[],
  { encoder: name = DEFAULT_ENCODER, layer, precision, threads, onProgress }: BertScoreOptions = {},
): Promise<number[][]> {
  const scores = candidates.map((texts) => texts.map(() => 0));
  // A text is encoded once, however many claims it is a candidate for.
  const uses = new Map<string, [claim: number, place: number][]>();
  candidates.forEach((texts, claim) => {
    texts.forEach((text, place) => {
      if (!uses.get(text)?.push([claim, place])) uses.set(text, [[claim, place]]);
    });
  });
  if (uses.size === 0) return scores;

  const encoder = await openEncoder(name, {
    output: "tokens",
    maxTokens: MAX_TOKENS,
    precision,
    layer,
    threads,
    onProgress,
  });
  const encode = async (texts: readonly string[]): Promise<Tokens[]> =>
    (await encoder.encode(texts.map((text) => ({ text: text.trim() })))).map(normalised);
  try {
    const references = await encode(claims);
    // Texts of like length share the encoder's batches.
    const texts = [...uses.keys()].sort((a, b) => a.length - b.length);
    for (let start = 0; start < texts.length; start += POSTS_AT_ONCE) {
      onProgress?.({ task: "BERTScore", unit: "posts", done: start, total: texts.length });
      const batch = texts.slice(start, start + POSTS_AT_ONCE);
      (await encode(batch)).forEach((tokens, at) => {
        for (const [claim, place] of uses.get(batch[at]) ?? []) scores[claim][place] = f1(tokens, references[claim]);
      });
    }
    onProgress?.({ task: "BERTScore", unit: "posts", done: texts.length, total: texts.length });
    return scores;
  } finally {
    await encoder.close();
  }
}

function normalised({ ids, vector }: Encoded): Tokens {
  const width = vector.length / ids.length;
  for (let start = 0; start < vector.length; start += width) {
    const scale = 1 / Math.sqrt(dot(vector, start, vector, start, width));
    for (let at = start; at < start + width; at++) vector[at] *= scale;
  }
  return { count: ids.length, vectors: vector };
}

/** Each token is matched with its most similar in the other text. The marks may be a match, but seek none. */
function f1(post: Tokens, claim: Tokens): number {
  if (post.count <= 2 || claim.count <= 2) return 0;
  const width = post.vectors.length / post.count;
  const bestOfPost = new Float64Array(post.count).fill(-1);
  const bestOfClaim = new Float64Array(claim.count).fill(-1);
  for (let p = 0; p < post.count; p++) {
    for (let c = 0; c < claim.count; c++) {
      const similarity = dot(post.vectors, p * width, claim.vectors, c * width, width);
      if (similarity > bestOfPost[p]) bestOfPost[p] = similarity;
      if (similarity > bestOfClaim[c]) bestOfClaim[c] = similarity;
    }
  }
  const [precision, recall] = [bestOfPost, bestOfClaim].map(
    (best) => best.subarray(1, -1).reduce((sum, value) => sum + value, 0) / (best.length - 2),
  );
  return (2 * precision * recall) / (precision + recall) || 0;
}

function dot(a: Float32Array, aStart: number, b: Float32Array, bStart: number, width: number): number {
  let sum = 0;
  for (let at = 0; at < width; at++) sum += a[aStart + at] * b[bStart + at];
  return sum;
}
