// The columns that a row has beside its verdict: the model's name, and on request the post's emotion.
import { InputError } from "../base/errors.js";
import { type EmotionReader, openEmotions } from "../systems/emotion.js";
import type { Runtime, Scorer } from "../systems/system.js";

export interface AnnotationOptions {
  /** Adds each post's emotion: by inference where `true`, or by the classifier of this name or folder. */
  emotion?: boolean | string;
}

export interface Annotator {
  /** The columns go into the verdicts, so that a run that was killed recalls them too. */
  scorerFor(options?: AnnotationOptions): Scorer;
  close(): Promise<void>;
}

export function annotator(scorer: Scorer, model: string, runtime: Runtime): Annotator {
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
      if (typeof emotion !== "boolean" && (typeof emotion !== "string" || emotion === ""))
        throw new InputError("emotion must be true, or a text classifier's name or folder.");
      return {
        ...scorer,
        version: JSON.stringify([scorer.version, model, emotion]),
        async score(queries, evidence) {
          const emotions = emotion ? await (await readerOf(emotion)).read(queries.map(({ text }) => text)) : undefined;
          const verdicts = await scorer.score(queries, evidence);
          return verdicts.map((verdict, at) => ({
            ...verdict,
            columns: { ...(emotions && { emotion: emotions[at] }), [nameColumn]: model },
          }));
        },
      };
    },
    async close() {
      await Promise.allSettled([...readers.values()].map(async (reader) => (await reader).close()));
    },
  };
}
