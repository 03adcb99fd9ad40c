import { groupBy, piecesByWeight } from "../base/lists.js";
import {
  DEFAULT_ENCODER,
  type Encoded,
  type EncoderOptions,
  type OnProgress,
  openEncoder,
  type Precision,
} from "../encoder/index.js";

/** Token vectors are large, so only about this many are held at once. */
const TOKENS_AT_ONCE = 16_384;
const CHARACTERS_PER_TOKEN = 4;
const MAX_TOKENS = 512;

export interface BertScoreOptions extends Pick<EncoderOptions, "onWarning"> {
  /** A name on the hub, or a folder. */
  encoder?: string;
  /** The layer whose vectors are compared, from 1. Default: the last. */
  layer?: number;
  /** Default `auto`. */
  device?: EncoderOptions["device"];
  /** Default: `int8` on the CPU, and the fastest path's on a GPU. */
  precision?: Precision;
  threads?: number;
  onProgress?: OnProgress;
}

/** A text's token vectors at length 1, one after another. The first and last are the tokenizer's own marks. */
interface Tokens {
  count: number;
  vectors: Float32Array;
}

/** Posts by their places. */
export interface Texts {
  textLength(place: number): number;
  read(place: number): Promise<{ text: string }>;
}

export interface BertScorer {
  /** The score between each claim and each of its candidates, which are places in `posts`. */
  scores(
    claims: readonly string[],
    candidates: readonly (readonly number[])[],
    posts: Texts,
    task: string,
  ): Promise<number[][]>;
  close(): Promise<void>;
}

/** BERTScore's F1 (Zhang et al., 2020), with no idf and no rescaling. */
export async function openBertScorer({
  encoder: name = DEFAULT_ENCODER,
  layer,
  device = "auto",
  precision,
  threads,
  onProgress,
  onWarning,
}: BertScoreOptions = {}): Promise<BertScorer> {
  const reading = { output: "tokens", maxTokens: MAX_TOKENS, precision, layer } as const;
  const encoder = await openEncoder(name, { ...reading, device, threads, onProgress, onWarning });
  /** Copies of a text are encoded once. */
  async function encode(texts: readonly string[]): Promise<Tokens[]> {
    const copies = groupBy(texts.keys(), (at) => texts[at].trim());
    const encoded = (await encoder.encode(Array.from(copies.keys(), (text) => ({ text })))).map(normalised);
    const tokens = new Array<Tokens>(texts.length);
    for (const [distinct, places] of [...copies.values()].entries())
      for (const at of places) tokens[at] = encoded[distinct];
    return tokens;
  }

  return {
    async scores(claims, candidates, posts, task) {
      const scores = candidates.map((places) => places.map(() => 0));
      const pairs = candidates.flatMap((places, claim) => places.map((place, rank) => ({ place, claim, rank })));
      // A post is encoded once, however many of the claims it is a candidate for.
      const uses = groupBy(pairs, ({ place }) => place);
      const references = await encode(claims);
      // Texts of like length share the encoder's batches.
      const places = [...uses.keys()].sort((a, b) => posts.textLength(a) - posts.textLength(b));
      const tokensOf = (place: number): number =>
        Math.min(MAX_TOKENS, 2 + posts.textLength(place) / CHARACTERS_PER_TOKEN);
      const progress = { task, unit: "posts", total: places.length };
      let done = 0;
      for (const batch of piecesByWeight(places, tokensOf, TOKENS_AT_ONCE)) {
        onProgress?.({ ...progress, done });
        const texts = await Promise.all(batch.map(async (place) => (await posts.read(place)).text));
        for (const [at, tokens] of (await encode(texts)).entries()) {
          for (const { claim, rank } of uses.get(batch[at]) ?? []) scores[claim][rank] = f1(tokens, references[claim]);
        }
        done += batch.length;
      }
      onProgress?.({ ...progress, done });
      return scores;
    },
    close: encoder.close,
  };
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
