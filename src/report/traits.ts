import { total } from "../base/lists.js";
import { byStance } from "../evaluation/metrics.js";
import { wilson } from "./shares.js";
import type { Shares } from "./types.js";

const MOST_VALUES = 40;
const LONGEST_VALUE = 60;

/** Counts, by stance, the values of something that a post has beside its stance: its emotion, or its premise. */
export class Trait {
  private readonly counts = new Map<string, number[]>();
  private readonly posts = [0, 0, 0];

  add(value: string, stance: number): void {
    const short = value.slice(0, LONGEST_VALUE);
    const name = this.counts.has(short) || this.counts.size < MOST_VALUES ? short : "other";
    if (!this.counts.has(name)) this.counts.set(name, [0, 0, 0]);
    this.countsOf(name)[stance]++;
    this.posts[stance]++;
  }

  /** The commonest first. */
  values(): string[] {
    return [...this.counts.keys()].sort((a, b) => total(this.countsOf(b)) - total(this.countsOf(a)));
  }

  /** For each stance, the share of its posts that have the value. */
  shares(value: string): Shares {
    const { posts } = this;
    return byStance(this.countsOf(value).map((count, at) => ({ count, ...wilson(count / posts[at], posts[at]) })));
  }

  private countsOf(value: string): number[] {
    return this.counts.get(value) ?? [0, 0, 0];
  }
}
