// BERT's WordPiece model: the longest piece from the left, again and again. A word that gets stuck is one unknown piece.
import { NONE, type PieceModel, ROOT, Trie } from "./trie.js";

export interface WordPieceDefinition {
  type: "WordPiece";
  unk_token: string;
  continuing_subword_prefix: string;
  max_input_chars_per_word?: number;
  vocab: Record<string, number>;
}

export function wordPieceModel(definition: WordPieceDefinition): PieceModel {
  const { vocab, continuing_subword_prefix: prefix, max_input_chars_per_word: most = 100 } = definition;
  const pieces: string[] = [];
  for (const piece in vocab) pieces[vocab[piece]] = piece;
  const trie = Trie.of(pieces);
  const unknownId = vocab[definition.unk_token];
  const continuing = trie.walk(prefix);

  function addsPieces(word: string, ids: number[]): boolean {
    for (let start = 0; start < word.length; ) {
      let longest = NONE;
      for (let at = start, node = start === 0 ? ROOT : continuing; at < word.length && node !== NONE; at++) {
        node = trie.next(node, word.charCodeAt(at));
        if (trie.pieceAt(node) === NONE) continue;
        longest = trie.pieceAt(node);
        start = at + 1;
      }
      if (longest === NONE) return false;
      ids.push(longest);
    }
    return true;
  }

  function split(word: string, ids: number[]): void {
    const before = ids.length;
    const isTooLong = word.length > most && [...word].length > most;
    if (isTooLong || !addsPieces(word, ids)) ids.splice(before, Infinity, unknownId);
  }
  return { trie, unknownId, split };
}
