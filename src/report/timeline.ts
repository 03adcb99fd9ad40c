import { total } from "../base/lists.js";
import { STANCES } from "../posts/types.js";
import type { OverTime, Period } from "./types.js";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const WEEK = 7 * DAY;
/** The first Monday of 1970. */
const MONDAY = 4 * DAY;
const MOST_SERIES = 12;
const ALL_POSTS = "All posts";

type Span = [start: number, end: number];

function evenly(length: number, origin = 0): (time: Date) => Span {
  return (time) => {
    const start = Math.floor((time.getTime() - origin) / length) * length + origin;
    return [start, start + length];
  };
}

function byMonths(months: number): (time: Date) => Span {
  return (time) => {
    const year = time.getUTCFullYear();
    const month = time.getUTCMonth() - (time.getUTCMonth() % months);
    return [Date.UTC(year, month), Date.UTC(year, month + months)];
  };
}

/** The first unit that the dates fit `within` is used, so that a chart has about 100 columns at most. */
const UNITS = [
  { unit: "hour", within: 3 * DAY, spanOf: evenly(HOUR) },
  { unit: "day", within: 92 * DAY, spanOf: evenly(DAY) },
  { unit: "week", within: 100 * WEEK, spanOf: evenly(WEEK, MONDAY) },
  { unit: "month", within: 3660 * DAY, spanOf: byMonths(1) },
  { unit: "year", within: Infinity, spanOf: byMonths(12) },
] as const;

/** Posts of each stance, by hours since 1970. */
type Hours = Map<number, number[]>;

function count(hours: Hours, hour: number, stance: number): void {
  const counts = hours.get(hour);
  if (counts) counts[stance]++;
  else hours.set(hour, [0, 0, 0].with(stance, 1));
}

function periodsOf(hours: Hours, spanOf: (time: Date) => Span): Period[] {
  const periods = new Map<number, Period>();
  for (const [hour, counts] of [...hours].sort(([a], [b]) => a - b)) {
    const span = spanOf(new Date(hour * HOUR));
    const [start, end] = span.map((time) => new Date(time).toISOString());
    const period = periods.get(span[0]) ?? { start, end, accept: 0, reject: 0, none: 0 };
    for (const [at, stance] of STANCES.entries()) period[stance] += counts[at];
    periods.set(span[0], period);
  }
  return [...periods.values()];
}

export class Timeline {
  private readonly all: Hours = new Map();
  /** Dropped once they are too many to draw. */
  private parts? = new Map<string, Hours>();
  private hasHours = true;

  /** `date` is ISO 8601, and is taken for UTC where it has no zone. `parts` are the post's themes, or its claim. */
  add(date: string, stance: number, parts: readonly string[]): void {
    const hour = Date.parse(`${date.slice(0, 10)}T${date.slice(11, 13) || "00"}:00Z`) / HOUR;
    this.hasHours &&= date.length > 10;
    count(this.all, hour, stance);
    for (const part of parts) {
      if (!this.parts) return;
      const hours = this.parts.get(part) ?? new Map();
      count(hours, hour, stance);
      if (this.parts.set(part, hours).size > MOST_SERIES) this.parts = undefined;
    }
  }

  summary(posts: number): OverTime | undefined {
    if (this.all.size === 0) return undefined;
    const hours = Float64Array.from(this.all.keys()).sort();
    const length = (hours[hours.length - 1] - hours[0]) * HOUR;
    const { unit, spanOf } = UNITS.filter(({ within }) => length <= within).filter(
      ({ unit }) => unit !== "hour" || this.hasHours,
    )[0];
    const size = (part: Hours): number => total([...part.values()].flat());
    const parts = this.parts && this.parts.size > 1 ? [...this.parts].sort(([, a], [, b]) => size(b) - size(a)) : [];
    const series = [[ALL_POSTS, this.all] as const, ...parts].map(([name, part]) => ({
      name,
      periods: periodsOf(part, spanOf),
    }));
    return { unit, undated: posts - size(this.all), series };
  }
}
