export interface Scored<T> {
  item: T;
  score: number;
}

/** Keeps the `count` items with the highest scores from a stream. Of equal scores, the earlier wins. */
export class Best<T> {
  /** No item at or under this score can be among the best. */
  floor = -Infinity;
  private readonly count: number;
  private kept: Scored<T>[] = [];

  constructor(count: number) {
    this.count = count;
  }

  add(item: T, score: number): void {
    // Sorting at twice the count costs what a heap would, and is stable.
    if (score > this.floor && this.kept.push({ item, score }) >= 2 * this.count) {
      this.floor = this.ranked()[this.count - 1].score;
    }
  }

  /** Best first. */
  ranked(): Scored<T>[] {
    this.kept = this.kept.sort((a, b) => b.score - a.score).slice(0, this.count);
    return this.kept;
  }
}
