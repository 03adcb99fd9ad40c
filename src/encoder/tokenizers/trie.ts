// A vocabulary's pieces by their characters. It is one hash table of edges, so it is built in milliseconds, and
// walking it makes no strings.

export const ROOT = 0;
export const NONE = -1;

/** An edge takes three numbers: its parent, its character, and the piece that ends with it. */
const EDGE = 3;
/** A vocabulary has two to three edges for each piece. */
const SLOTS_PER_PIECE = 4;

export class Trie {
  readonly #edges: Int32Array;
  readonly #shift: number;

  /** A later piece wins over an equal earlier one. */
  static of(pieces: readonly string[], slots = SLOTS_PER_PIECE * pieces.length): Trie {
    const trie = new Trie(Math.ceil(Math.log2(slots + 4)));
    let room = (0.8 * trie.#edges.length) / EDGE;
    for (let id = 0; id < pieces.length; id++) {
      const piece = pieces[id] ?? "";
      let node = ROOT;
      for (let at = 0; at < piece.length; at++) {
        const edge = trie.#find(node, piece.charCodeAt(at));
        if (trie.#edges[edge] === NONE && --room < 0) return Trie.of(pieces, 2 * slots);
        trie.#edges[edge] = node;
        trie.#edges[edge + 1] = piece.charCodeAt(at);
        node = edge + 2;
      }
      if (node !== ROOT) trie.#edges[node] = id;
    }
    return trie;
  }

  private constructor(bits: number) {
    this.#edges = new Int32Array(EDGE * 2 ** bits).fill(NONE);
    this.#shift = 32 - bits;
  }

  /** The node that a UTF-16 code unit leads to, or `NONE`. */
  next(node: number, character: number): number {
    const edge = this.#find(node, character);
    return this.#edges[edge] === NONE ? NONE : edge + 2;
  }

  /** The id of the piece that ends at a node, or `NONE`. */
  pieceAt(node: number): number {
    return node === NONE || node === ROOT ? NONE : this.#edges[node];
  }

  walk(text: string): number {
    let node = ROOT;
    for (let at = 0; at < text.length && node !== NONE; at++) node = this.next(node, text.charCodeAt(at));
    return node;
  }

  /** The edge, or the free place where it would go. */
  #find(node: number, character: number): number {
    const edges = this.#edges;
    let edge = EDGE * (Math.imul(Math.imul(node, 0x85ebca6b) ^ character, 0x9e3779b1) >>> this.#shift);
    while (edges[edge] !== NONE && (edges[edge] !== node || edges[edge + 1] !== character))
      edge = edge + EDGE === edges.length ? 0 : edge + EDGE;
    return edge;
  }
}

/** A tokenizer's last stage. */
export interface PieceModel {
  trie: Trie;
  unknownId: number;
  /** Adds a word's pieces to `ids`. */
  split(word: string, ids: number[]): void;
}
