// SentencePiece's unigram model: the likeliest pieces, by Viterbi's algorithm. A run of unknown characters is one piece.
import { NONE, type PieceModel, ROOT, Trie } from "./trie.js";

export interface UnigramDefinition {
  type: "Unigram";
  unk_id: number;
  vocab: [piece: string, score: number][];
}

/** An unknown character scores this much under the rarest piece. */
const UNKNOWN_PENALTY = 10;

export function unigramModel({ vocab, unk_id: unknownId }: UnigramDefinition): PieceModel {
  const trie = Trie.of(vocab.map((entry) => entry[0]));
  const scores = vocab.map((entry) => entry[1]);
  scores[unknownId] = scores.reduce((least, score) => Math.min(least, score)) - UNKNOWN_PENALTY;

  function split(text: string, ids: number[]): void {
    const best = new Array<number>(text.length + 1).fill(-Infinity).fill(0, 0, 1);
    const lastPiece = new Array<number>(text.length + 1);
    const lastStart = new Array<number>(text.length + 1);
    for (let start = 0; start < text.length; ) {
      const next = start + ((text.codePointAt(start) as number) > 0xffff ? 2 : 1);
      for (let end = start + 1, node = ROOT; end <= text.length && (node !== NONE || end <= next); end++) {
        if (node !== NONE) node = trie.next(node, text.charCodeAt(end - 1));
        const id = trie.pieceAt(node) === NONE && end === next ? unknownId : trie.pieceAt(node);
        // Of equal scores, the longest last piece wins.
        if (id === NONE || best[start] + scores[id] <= best[end]) continue;
        best[end] = best[start] + scores[id];
        lastPiece[end] = id;
        lastStart[end] = start;
      }
      start = next;
    }
    const backwards: number[] = [];
    for (let end = text.length; end > 0; end = lastStart[end]) backwards.push(lastPiece[end]);
    for (const id of backwards.reverse()) if (id !== unknownId || ids.at(-1) !== unknownId) ids.push(id);
  }
  return { trie, unknownId, split };
}
