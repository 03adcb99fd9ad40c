// BERT's WordPiece model. The pieces are the library's, found several times as fast.

export interface WordPieceDefinition {
  type: "WordPiece";
  unk_token: string;
  continuing_subword_prefix: string;
  max_input_chars_per_word?: number;
  vocab: Record<string, number>;
}

/** Gives each word's longest pieces from the left, or one unknown piece if any part of it has none. */
export function wordPieces(model: WordPieceDefinition): (words: string[]) => string[] {
  const { unk_token: unknown, continuing_subword_prefix: prefix, max_input_chars_per_word: most = 100 } = model;
  const first = new Map<string, string>();
  const later = new Map<string, string>();
  for (const piece in model.vocab) {
    first.set(piece, piece);
    if (piece.startsWith(prefix)) later.set(piece.slice(prefix.length), piece);
  }

  function piecesOf(word: string): string[] {
    if (word.length > most && [...word].length > most) return [unknown];
    const pieces: string[] = [];
    for (let start = 0, end = word.length; start < word.length; ) {
      const piece = (start === 0 ? first : later).get(word.slice(start, end));
      if (piece === undefined && --end === start) return [unknown];
      if (piece === undefined) continue;
      pieces.push(piece);
      start = end;
      end = word.length;
    }
    return pieces;
  }
  return (words) => words.flatMap(piecesOf);
}
