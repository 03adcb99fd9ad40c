export const STANCES = ["accept", "reject", "none"] as const;
export type Stance = (typeof STANCES)[number];
export const STANCE_NAMES = { accept: "Accept", reject: "Reject", none: "No Stance" };

/** A row of a file, by column name. Values are text, or anything that JSON holds. */
export type Row = Record<string, unknown>;

export interface Post {
  /** Exactly as read. A post without one gets its place in the input, from "1". */
  id: string;
  text: string;
  /** The claim's text. */
  claim?: string;
  /** Set where the file named the claim by its id in `claims`. */
  claimId?: string;
  /** Absent where the label is blank: unlabelled is not No Stance. */
  stance?: Stance;
  /** Whether the post gives an argument. */
  premise?: boolean;
  /** ISO 8601. */
  date?: string;
  /** The user's other columns, under their own names. */
  columns?: Row;
}

/** A row that `predict` wrote, or another tool's in the same shape. */
export interface PredictedPost extends Post {
  probabilities?: Record<string, number>;
}

export interface Claim {
  id?: string;
  text: string;
}

export const FORMATS = ["csv", "tsv", "json", "jsonl", "txt", "xlsx", "parquet"] as const;
export type Format = (typeof FORMATS)[number];

/** Each option is the command-line option of the same name. None is needed where the file is clear. */
export interface ReadOptions {
  format?: Format;
  encoding?: string;
  delimiter?: string;
  /** The worksheet's name. */
  sheet?: string;
  /** Column names for a table that has no header. */
  header?: readonly string[];
  idColumn?: string;
  textColumn?: string;
  claimColumn?: string;
  stanceColumn?: string;
  premiseColumn?: string;
  dateColumn?: string;
  /** How to read a date such as 01/02/2024. */
  dateOrder?: "dmy" | "mdy";
  /** What the file's own labels mean, such as `{ 0: "none", 1: "accept", 2: "reject" }`. */
  labels?: Readonly<Record<string, Stance | "unlabelled">>;
  /** Leaves stance and premise among the other columns, unread and unchecked. */
  ignoreLabels?: boolean;
  /** The claims, or their file, for posts that name their claim by id. */
  claims?: string | readonly Claim[];
  /** Files of ids and texts, for labels that come without text. */
  texts?: string | readonly string[];
  /** Warns of a broken row and goes on. Otherwise it is an `InputError`. */
  skipBroken?: boolean;
  onWarning?: (message: string) => void;
}

/** What our own callers can ask of the reader. */
export interface OwnReadOptions extends ReadOptions {
  /** A file that lacks `idColumn` keeps its usual one. */
  idColumnIsOptional?: boolean;
  /** `labels` is also for votes or weak labels, so the posts may have no use for it. */
  labelsServeSteps?: boolean;
  /** Sees each post as it is made, with the row's columns, and may change it. */
  onPost?(post: Post, row: { column(role: "id" | "claim"): string | undefined; cell(role: "id"): string }): void;
}

export type Batches = Iterable<readonly Row[]> | AsyncIterable<readonly Row[]>;
