import type { Confusion } from "../evaluation/scores.js";
import type { Stance } from "../posts/types.js";

/** An estimate from 0 to 1, with its 95% interval. */
export interface Estimate {
  share: number;
  low: number;
  high: number;
}

export interface Share extends Estimate {
  /** Posts that the model gave this label. A sample corrects the share, never the count. */
  count: number;
}

export type Shares = Record<Stance, Share>;

/** The posts of a claim, a concern, a theme or the whole input. */
export interface Group extends Shares {
  posts: number;
  /** How many of them are in the labelled sample. */
  sampled: number;
  /** Whether the sample has corrected the shares. Otherwise they are the model's. */
  corrected: boolean;
  /** Absent where no post has a true label. */
  scores?: Scores;
}

export interface Scores {
  posts: number;
  /** Absent where no post has the stance, truly or by prediction. */
  acceptF1?: number;
  rejectF1?: number;
  /** A row for each true stance and a column for each predicted one: Accept, Reject, No Stance. */
  confusion: Confusion;
}

export interface Period extends Record<Stance, number> {
  /** ISO 8601. */
  start: string;
  end: string;
}

export interface OverTime {
  unit: "hour" | "day" | "week" | "month" | "year";
  undated: number;
  /** All posts, then each theme or claim where they are few. Periods without a post are left out. */
  series: { name: string; periods: Period[] }[];
}

/** The numbers behind the page. Every list is in order of posts, most first. */
export interface Report {
  /** The files' names, without their folders. */
  data: string[];
  models: string[];
  /** The file of the labelled sample. */
  sample?: string;
  /** Where the true labels come from. */
  truth?: string;
  /** What a reader has to know to trust the numbers. */
  cautions: string[];
  overall: Group;
  claims: (Group & { claim: string })[];
  themes: (Group & { theme: string })[];
  concerns: (Group & { theme: string; concern: string })[];
  overTime?: OverTime;
  /** The share of each stance's posts that show the emotion. */
  emotions: (Shares & { emotion: string })[];
  /** The share of each stance's posts that give an argument. */
  premises?: Shares;
}
