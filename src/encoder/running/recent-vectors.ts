import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Precision } from "../../tensor/program.js";
import type { Encoder, EncoderInput } from "../types.js";

/** About 25 MB of MiniLM's summaries. */
const REMEMBERED = 4096;

export interface CachedEncoder {
  readonly precision: Precision;
  /** Copies of an input share one array, which must not be changed. `onDone` is told the share that is ready. */
  vectors(inputs: readonly EncoderInput[], onDone?: (share: number) => void): Promise<Float32Array[]>;
  /** Remembers nothing, for a caller that keeps what it needs itself. */
  encode: Encoder["encode"];
  close(): Promise<void>;
}

/** Encodes each distinct input of a call once, and none that a recent call had, even one that is still running. */
export function cached(encoder: Encoder): CachedEncoder {
  const recent = new LRUCache<string, Promise<Float32Array>>({ max: REMEMBERED });
  const keyOf = ({ text, pair }: EncoderInput): string => hash("sha256", JSON.stringify([text, pair]), "base64");

  return {
    get precision() {
      return encoder.precision;
    },
    async vectors(inputs, onDone) {
      const keys = inputs.map(keyOf);
      const found = new Map(keys.map((key) => [key, recent.get(key)]));
      const missing = new Map(keys.flatMap((key, at) => (found.get(key) ? [] : [[key, inputs[at]] as const])));
      if (missing.size === 0) onDone?.(1);
      const encoded = encoder.encode([...missing.values()], (count) => onDone?.(count / missing.size));
      for (const [at, key] of [...missing.keys()].entries()) {
        const vector = encoded.then((results) => results[at].vector);
        found.set(key, vector);
        recent.set(key, vector);
      }
      encoded.catch(() => recent.clear());
      return Promise.all(keys.map((key) => found.get(key) as Promise<Float32Array>));
    },
    encode: encoder.encode,
    close: encoder.close,
  };
}
