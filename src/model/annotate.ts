// The columns that a row has beside its verdict: the model's name, and on request the post's emotion.
import { InputError } from "../base/errors.js";
import type { OnProgress } from "../base/progress.js";
import { encoderDigest } from "../encoder/hub/digest.js";
import { type EmotionReader, locateEmotions, openEmotions } from "../systems/emotion.js";
import type { Runtime, Scorer } from "../systems/system.js";
import { promisedPrecision } from "../tensor/backends/index.js";

export interface AnnotationOptions {
  /** Adds each post's emotion: by inference where `true`, or by the classifier of this name or folder. */
  emotion?: boolean | string;
}

export interface NamedScorer extends Scorer {
  /** What its rows call the model. It ends in the model's hash. */
  name: string;
  /** What all its rows are in, on whichever device. */
  promisedPrecision: string;
}

export interface Annotator {
  /** The columns go into the verdicts, so that a run that was killed recalls them too. */
  scorerFor(options?: AnnotationOptions): NamedScorer;
  close(): Promise<void>;
}

function checkEmotion(emotion: boolean | string): void {
  if (typeof emotion !== "boolean" && (typeof emotion !== "string" || emotion === ""))
    throw new InputError("emotion must be true, or a text classifier's name or folder.");
}

/** Of the encoder that reads emotions, if one does. */
export async function emotionDigest({
  emotion = false,
  onProgress,
}: AnnotationOptions & { onProgress?: OnProgress }): Promise<string | undefined> {
  checkEmotion(emotion);
  if (emotion === false) return undefined;
  return encoderDigest(await locateEmotions(emotion === true ? undefined : emotion, onProgress));
}

/** `nameOf` gives what the rows call the model, which `learn` changes. */
export function annotator(scorer: Scorer, nameOf: () => string, runtime: Runtime): Annotator {
  // A reader is opened when first asked for, and stays for the calls after.
  const readers = new Map<string | true, Promise<EmotionReader>>();
  function readerOf(source: string | true): Promise<EmotionReader> {
    const reader = readers.get(source) ?? openEmotions(source === true ? undefined : source, runtime);
    readers.set(source, reader);
    reader.catch(() => readers.delete(source));
    return reader;
  }

  // A stance model's rows can go through a premise model, and still name it.
  const nameColumn = scorer.task === "premise" ? "premise_model" : "model";

  return {
    scorerFor({ emotion = false } = {}) {
      checkEmotion(emotion);
      // A call keeps the model that it began with, also if that learns meanwhile.
      const { score } = scorer;
      const name = nameOf();
      return {
        ...scorer,
        name,
        promisedPrecision: promisedPrecision(runtime),
        get precision() {
          return scorer.precision;
        },
        expect: async (rows) => runtime.placement?.expectRows(rows),
        async score(queries, evidence) {
          const emotions = emotion ? await (await readerOf(emotion)).read(queries.map(({ text }) => text)) : undefined;
          const verdicts = await score(queries, evidence);
          return verdicts.map((verdict, at) => ({
            ...verdict,
            columns: { ...(emotions && { emotion: emotions[at] }), [nameColumn]: name },
          }));
        },
      };
    },
    async close() {
      await Promise.allSettled([...readers.values()].map(async (reader) => (await reader).close()));
    },
  };
}
