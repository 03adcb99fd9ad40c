import { URL_IN_TEXT } from "../posts/patterns.js";

const IN_WORD = /[\p{L}\p{M}\p{N}_]/u;
const [UNSEEN, OUTSIDE, INSIDE, SIGN] = [0, 1, 2, 3];
/** What each code point is to a word, filled in as they are met. */
const kinds = new Uint8Array(0x110000);

function kindOf(point: number): number {
  const character = String.fromCodePoint(point);
  // Emoji carry a mark of presentation, which belongs to no word.
  const inside = IN_WORD.test(character) && character !== "\uFE0F";
  kinds[point] = inside ? INSIDE : "#@".includes(character) ? SIGN : OUTSIDE;
  return kinds[point];
}

/**
 * Steps through a text's words, a hashtag's or mention's with its sign. Web addresses have none. It gives a word's
 * 64-bit hash without making a string of it, as strings and their look-ups were most of a search's time.
 */
export class Words {
  hashLow = 0;
  hashHigh = 0;
  private readonly text: string;
  private start = 0;
  private end = 0;

  constructor(text: string) {
    this.text = text.replace(URL_IN_TEXT, " ");
  }

  get word(): string {
    return this.text.slice(this.start, this.end);
  }

  /** Moves to the next word, if there is one. */
  next(): boolean {
    const { text } = this;
    let start = this.end;
    let at = start;
    let low = 0;
    let high = 0;
    while (at < text.length) {
      let point = text.charCodeAt(at);
      if (point >= 0xd800) point = text.codePointAt(at) as number;
      const kind = kinds[point] === UNSEEN ? kindOf(point) : kinds[point];
      if (kind !== INSIDE && at > start) break;
      at += point > 0xffff ? 2 : 1;
      if (kind === OUTSIDE) start = at;
      else {
        low = Math.imul(low ^ point, 0x9e3779b1);
        low ^= low >>> 15;
        high = (Math.imul(high, 0x01000193) + point) | 0;
      }
    }
    this.start = start;
    this.end = at;
    this.hashLow = low;
    this.hashHigh = high;
    return at > start;
  }
}
