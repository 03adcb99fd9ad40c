import { evenPieces } from "../../base/lists.js";
import { tokenLimit } from "../../encoder/architectures/index.js";
import { openEncoder } from "../../encoder/running/encoder.js";
import { cached } from "../../encoder/running/recent-vectors.js";
import { loadTokenizer, type Tokenize } from "../../encoder/tokenizers/index.js";
import { type EncoderInput, TUNED_TOKENS } from "../../encoder/types.js";
import { readConfig } from "../../encoder/weights/stored.js";
import type { Calibration, Scored } from "../../evaluation/calibration.js";
import { asStatement, claimNumbering } from "../../language/claims.js";
import type { Parses, Word } from "../../language/conllu.js";
import type { Weights } from "../../tensor/tensor.js";
import { encoderFolder } from "../folder.js";
import type { Settings } from "../settings.js";
import type { Query, Runtime, TrainingJob } from "../system.js";
import { type Head, openHead, type Reading } from "./head.js";

/** Posts that are encoded at a time. A vector for each token takes room. */
const AT_A_TIME = { first: 8192, tokens: 512 };

/** What is a system's own. `Kept` is what it takes from the training data to read posts with, as JSON. */
export interface Design<Features = undefined, Kept = undefined> {
  head(settings: Settings): Head<Features>;
  /** For a system that reads parses. */
  syntax?: {
    keep(parses: Word[][], job: TrainingJob): Promise<Kept>;
    reader(kept: Kept, tokenize: Tokenize): Promise<(input: EncoderInput, words: Word[]) => Reading<Features>>;
  };
}

export interface State<Kept> {
  kept: Kept;
  plainClaims?: boolean;
  claims: string[];
  trainedOn: string[];
  calibration: Calibration;
}

/** All that one training or one open model works with. */
export interface Setup<F, K> {
  design: Design<F, K>;
  settings: Settings;
  runtime: Runtime;
  parses?: Parses;
}

export async function openReader<F, K>(
  { design, settings, parses }: Setup<F, K>,
  { kept, plainClaims }: Pick<State<K>, "kept" | "plainClaims">,
  encoder: string,
): Promise<(queries: readonly Query[]) => Promise<Reading<F>[]>> {
  const limit = Math.min(TUNED_TOKENS, tokenLimit(await readConfig(encoder)));
  const withSyntax = await design.syntax?.reader(kept, await loadTokenizer(encoder, limit));
  return (queries) =>
    Promise.all(
      queries.map(async (query) => {
        const { text, claim } = query;
        const input = settings.postOnly ? { text } : { text, pair: plainClaims ? claim : asStatement(claim) };
        return withSyntax && parses ? withSyntax(input, await parses.wordsOf(query)) : { input };
      }),
    );
}

/** From posts to their scores before calibration, with the encoders in a model's folder. */
export async function openScores<F, K>(
  setup: Setup<F, K>,
  folder: string,
  weights: Weights,
  state: Omit<State<K>, "calibration">,
) {
  const { design, settings, runtime } = setup;
  const head = design.head(settings);
  const first = encoderFolder(folder, 0);
  const numberOf = claimNumbering(state.claims);
  const { copies = 1, output = "first" } = head;
  const read = await openReader(setup, state, first);
  const trained = await openHead(head, weights, await readConfig(first), settings.task, runtime.threads);
  const encoders = await Promise.all(
    Array.from({ length: copies }, (_, copy) =>
      openEncoder(encoderFolder(folder, copy), { ...runtime, output, maxTokens: TUNED_TOKENS }),
    ),
  );
  // Vectors for each token are too large to remember from one piece to the next.
  const remembering = output === "first" ? encoders.map(cached) : undefined;
  return {
    get precision() {
      return encoders[0].precision;
    },
    async of(queries: readonly Query[]): Promise<Scored[]> {
      const pieces: number[][][] = [];
      for (const piece of evenPieces(queries, AT_A_TIME[output])) {
        const readings = await read(piece);
        const inputs = readings.map(({ input }) => input);
        pieces.push(
          await trained.logits(
            await Promise.all((remembering ?? encoders.map(cached)).map(({ vectors }) => vectors(inputs))),
            readings,
          ),
        );
      }
      // A calibration has three places. It never gives the one that premises lack.
      return pieces.flat().map(([a, b, c = 0], at) => ({ claim: numberOf(queries[at].claim), scores: [[a, b, c]] }));
    },
    async close(): Promise<void> {
      await Promise.all([trained, ...encoders].map((part) => part.close()));
    },
  };
}
