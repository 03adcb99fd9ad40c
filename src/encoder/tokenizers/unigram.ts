// SentencePiece's unigram model. The library's own takes most of a second to build a trie for DeBERTa's vocabulary, and
// ten times as long as this for each post. The pieces are the same.

export interface UnigramDefinition {
  type: "Unigram";
  unk_id: number;
  vocab: [piece: string, score: number][];
}

/** An unknown character scores this much under the rarest piece. */
const UNKNOWN_PENALTY = 10;
const WORD_START = "▁";

export interface Unigram {
  ids: Map<string, number>;
  /** The likeliest pieces of each text. A run of unknown characters is one piece. */
  split(texts: string[]): string[];
}

export function unigramOf({ vocab, unk_id: unknownId }: UnigramDefinition): Unigram {
  const ids = new Map<string, number>();
  const scores = new Float64Array(vocab.length);
  let longest = 0;
  let crossesWords = false;
  for (let id = 0; id < vocab.length; id++) {
    const piece = vocab[id][0];
    ids.set(piece, id);
    scores[id] = vocab[id][1];
    longest = Math.max(longest, piece.length);
    crossesWords ||= piece.includes(WORD_START, 1);
  }
  scores[unknownId] = scores.reduce((least, score) => Math.min(least, score)) - UNKNOWN_PENALTY;

  /** Viterbi's algorithm. Of equal scores, the longest last piece wins. */
  function piecesOf(text: string): number[] {
    const best = new Array<number>(text.length + 1).fill(-Infinity).fill(0, 0, 1);
    const lastPiece = new Array<number>(text.length + 1);
    const lastStart = new Array<number>(text.length + 1);
    for (let start = 0; start < text.length; ) {
      const next = start + ((text.codePointAt(start) as number) > 0xffff ? 2 : 1);
      for (let end = next; end <= Math.min(text.length, start + Math.max(longest, 2)); end++) {
        const id = ids.get(text.slice(start, end)) ?? (end === next ? unknownId : undefined);
        if (id !== undefined && best[start] + scores[id] > best[end]) {
          best[end] = best[start] + scores[id];
          lastPiece[end] = id;
          lastStart[end] = start;
        }
        if (!crossesWords && text[end] === WORD_START) break;
      }
      start = next;
    }
    const pieces: number[] = [];
    for (let end = text.length; end > 0; end = lastStart[end]) pieces.push(lastPiece[end]);
    return pieces.reverse();
  }

  return {
    ids,
    split: (texts) =>
      texts
        .flatMap(piecesOf)
        .filter((id, at, all) => id !== unknownId || all[at - 1] !== unknownId)
        .map((id) => vocab[id][0]),
  };
}
