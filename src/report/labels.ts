import { InputError } from "../base/errors.js";
import { indexOfLargest } from "../base/lists.js";
import { quoted } from "../base/wording.js";
import { reportUnlabelled } from "../model/input.js";
import { duplicateKey } from "../posts/checks.js";
import { readPredictions } from "../posts/read.js";
import { type ReadOptions, STANCES } from "../posts/types.js";
import { type Labelled, type Predicted, type Verdict, verdictOf } from "./counts.js";

/** The predictions that have one id and claim. Ids repeat in real files, and then the text tells them apart. */
interface Match {
  claim: string;
  unused: number;
  first: Verdict;
  byText: Map<string, Verdict>;
}

export type Joined = Labelled & { claim: string };

/** A file of true labels. It keeps the predictions for its own posts as they stream by, and no others. */
export interface LabelFile {
  see(row: Predicted): void;
  joined(): Joined[];
}

function likeliest(probabilities: Record<string, number>): number {
  return indexOfLargest(STANCES.map((stance) => probabilities[stance] ?? 0));
}

export async function readLabelFile(file: string, options: ReadOptions): Promise<LabelFile> {
  // The other options describe the file of predictions.
  const { claims, labels, skipBroken, onWarning } = options;
  const rows = await readPredictions(file, { claims, labels, skipBroken, onWarning });
  const posts = rows.flatMap(({ stance, ...post }) => (stance ? { ...post, truth: STANCES.indexOf(stance) } : []));
  reportUnlabelled(file, rows.length, posts.length, options);
  if (posts.every(({ truth, probabilities }) => probabilities && truth === likeliest(probabilities)))
    throw new InputError(`${file} holds a model's labels. Give true ones, in a file without probabilities.`);

  const byClaim = posts.some(({ claim }) => claim !== undefined);
  const keyOf = (id: string, claim = ""): string => (byClaim ? `${duplicateKey(claim)}\n${id}` : id);
  const ids = new Set(posts.map(({ id }) => id));
  const texts = new Set(posts.map(({ text }) => duplicateKey(text)));
  const matches = new Map<string, Match>();

  return {
    see(row) {
      if (!ids.has(row.id)) return;
      const [key, text, verdict] = [keyOf(row.id, row.claim), duplicateKey(row.text), verdictOf(row)];
      const match = matches.get(key) ?? { claim: row.claim, unused: 0, first: verdict, byText: new Map() };
      if (!byClaim && duplicateKey(match.claim) !== duplicateKey(row.claim)) {
        throw new InputError(`${file} names no claims, and post ${quoted(row.id)} has several. Add a claim column.`);
      }
      match.unused++;
      if (texts.has(text) && !match.byText.has(text)) match.byText.set(text, verdict);
      matches.set(key, match);
    },
    joined: () =>
      posts.map(({ id, claim, text, truth }) => {
        const match = matches.get(keyOf(id, claim));
        if (match && match.unused-- > 0)
          return { ...(match.byText.get(duplicateKey(text)) ?? match.first), claim: match.claim, truth };
        const fault = match
          ? "is labelled more often than it was predicted. Remove the repeat."
          : "is not among the predictions. Give labels of the same posts, with their ids unchanged.";
        throw new InputError(`${file}: post ${quoted(id)}${claim ? ` on ${quoted(claim)}` : ""} ${fault}`);
      }),
  };
}
